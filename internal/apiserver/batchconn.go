package apiserver

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// The aggregator carries dozens of watches on one connection, and TLS writes to it 16 KiB at a time.
// With more than manyWatches open, those writes wait up to linger for others, until they come to mergedBytes.
const (
	manyWatches = 50
	linger      = 2 * time.Millisecond
	mergedBytes = 256 << 10
)

// listener merges the writes to each connection that inner accepts.
func (b *batcher) listener(inner net.Listener) net.Listener { return mergingListener{inner, b} }

type mergingListener struct {
	net.Listener
	batcher *batcher
}

func (l mergingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &mergingConn{Conn: conn, batcher: l.batcher}, nil
}

// merges is shared, so that an idle connection holds no buffer.
var merges = sync.Pool{New: func() any { return new(make([]byte, 0, mergedBytes)) }}

type mergingConn struct {
	net.Conn
	batcher *batcher
	// hurried is set while writes have a deadline. TLS sets one for its last write, so nothing is left waiting at Close.
	hurried atomic.Bool

	mu      sync.Mutex
	pending *[]byte
	timer   *time.Timer
	// err is from a write that was already reported as done. Every later write fails with it.
	err error
}

func (c *mergingConn) SetWriteDeadline(t time.Time) error {
	c.hurried.Store(!t.IsZero())
	return c.Conn.SetWriteDeadline(t)
}

func (c *mergingConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	direct := c.batcher.watches.Load() <= manyWatches || c.hurried.Load() || len(data) > mergedBytes
	if direct || c.pending != nil && len(*c.pending)+len(data) > mergedBytes {
		c.flushLocked()
	}
	switch {
	case c.err != nil:
		return 0, c.err
	case direct:
		return c.Conn.Write(data)
	case c.pending == nil:
		c.pending, c.timer = merges.Get().(*[]byte), time.AfterFunc(linger, c.flush)
	}
	*c.pending = append(*c.pending, data...)
	return len(data), nil
}

func (c *mergingConn) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushLocked()
}

func (c *mergingConn) flushLocked() {
	if c.pending == nil {
		return
	}
	c.timer.Stop()
	_, c.err = c.Conn.Write(*c.pending)
	*c.pending = (*c.pending)[:0]
	merges.Put(c.pending)
	c.pending = nil
}
