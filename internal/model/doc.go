// Package model holds what Headroom knows of the cluster.
//
// Each input object is cut down to a small immutable record on arrival, and
// records share what they have in common. Cluster indexes the records and notes
// which outputs each change touches, so that only those are derived again.
// Nothing here does I/O, reads a clock or takes a lock other than for sharing.
package model
