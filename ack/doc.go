// Package ack carries a record's acknowledgement from its source, through a
// pipeline, to whatever stores it.
//
// A pipeline's items are [Envelope] values: a typed value and a [Ticket].
// [Map], [TryMap], [MapAsync] and [Split] lift plain functions over them. A
// record is done when each of its tickets is acked, dropped on purpose or
// dead-lettered. One that a cancel or an error drops is not done, and its
// source delivers it again.
//
// A ticket is good once. Deriving an envelope moves the ticket to the new one,
// deriving again issues one more, and acking a ticket that has been used or has
// moved does nothing. So no copy can stand in for another.
//
// Sources keep their books in a [Ledger], with one [Claim] per partition.
// Writers that deliver exactly once use an [Order], [Begin] and an [OffsetStore].
package ack
