// Package orders is the main job's data: each row follows from its id.
package orders

import "strconv"

// Partitions is the topic's partition count. Each holds one ascending range of ids.
const Partitions = 4

// Table creates the table that every contender fills.
const Table = `CREATE TABLE orders (
	id BIGINT PRIMARY KEY, customer VARCHAR(32) NOT NULL, cents BIGINT NOT NULL,
	quantity INT NOT NULL, note VARCHAR(64) NOT NULL) ENGINE=InnoDB CHARSET=utf8mb4`

// Intact is true of a row that is as [New] makes it.
const Intact = `customer = CONCAT('customer-', id * 7919 % 100000) AND cents = id * 31 % 1000000
	AND quantity = id % 9 + 1 AND note = CONCAT('leave at the door, ref ', id)`

// An Order is one record, and one row.
type Order struct {
	ID       int64  `json:"id"`
	Customer string `json:"customer"`
	Cents    int64  `json:"cents"`
	Quantity int64  `json:"quantity"`
	Note     string `json:"note"`
}

// New returns the order with the given id.
func New(id int) Order {
	n := int64(id)
	return Order{n, "customer-" + strconv.Itoa(id*7919%100000), n * 31 % 1000000, n%9 + 1, "leave at the door, ref " + strconv.Itoa(id)}
}

// AppendValues appends the order's columns, in the table's order.
func (o Order) AppendValues(values []any) []any {
	return append(values, o.ID, o.Customer, o.Cents, o.Quantity, o.Note)
}
