package apiserver

import (
	"bytes"
	"errors"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

type recordingConn struct {
	net.Conn
	writes [][]byte
	err    error
}

func (c *recordingConn) SetWriteDeadline(time.Time) error { return nil }

func (c *recordingConn) Write(data []byte) (int, error) {
	c.writes = append(c.writes, bytes.Clone(data))
	return len(data), c.err
}

func TestWritesAreMergedOnlyWithManyWatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := &recordingConn{}
		conn := &mergingConn{Conn: inner, batcher: &batcher{}}
		var sent []byte
		write := func(records, wantWrites int) {
			t.Helper()
			for range records {
				record := bytes.Repeat([]byte{byte(len(sent) >> 14)}, 16<<10)
				sent = append(sent, record...)
				if _, err := conn.Write(record); err != nil {
					t.Fatal(err)
				}
			}
			conn.mu.Lock() // A timer writes under it.
			defer conn.mu.Unlock()
			if len(inner.writes) != wantWrites {
				t.Fatalf("there have been %d writes, want %d", len(inner.writes), wantWrites)
			}
		}
		wait := func() {
			<-time.After(linger)
			synctest.Wait()
		}
		write(2, 2)
		conn.batcher.watches.Store(manyWatches + 1)
		write(20, 3)
		wait()
		write(1, 4)
		if err := conn.SetWriteDeadline(time.Now().Add(time.Second)); err != nil {
			t.Fatal(err)
		}
		write(1, 6)
		if !bytes.Equal(bytes.Join(inner.writes, nil), sent) {
			t.Error("the bytes were changed")
		}

		inner.err = errors.New("broken")
		conn.hurried.Store(false)
		write(1, 6)
		wait()
		if _, err := conn.Write(nil); !errors.Is(err, inner.err) {
			t.Errorf("after a failed write, the next gave %v", err)
		}
	})
}
