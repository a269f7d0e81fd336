package ledger

import (
	"context"
	"database/sql"
)

// database is what differs between SQLite and PostgreSQL. It is safe for concurrent use.
type database interface {
	// begin starts a transaction whose statements fail once ctx has ended.
	begin(context.Context, purpose) (transaction, error)
	Close() error
}

type purpose int

const (
	reading purpose = iota
	writing
)

// transaction takes one statement at a time. Rollback must end it, and does nothing after a Commit.
type transaction interface {
	exec(s statement, args ...any) error
	query(s statement, args ...any) (cursor, error)
	Commit() error
	Rollback() error
}

// cursor is the part of sql.Rows that the ledger uses.
type cursor interface {
	Next() bool
	Scan(columns ...any) error
	Err() error
	Close() error
}

func (v *View) exec(s statement, args ...any) error {
	defer v.watch()()
	return failure(v.ctx, "written", v.tx.exec(s, args...))
}

// each calls visit with the one column of every row. The bytes are valid only during the call.
func (v *View) each(visit func([]byte) error, s statement, args ...any) error {
	var column sql.RawBytes
	return v.scan([]any{&column}, func() error { return visit(column) }, s, args...)
}

// scan reads each row into columns and calls visit, which must not use the View: its connection is busy.
func (v *View) scan(columns []any, visit func() error, s statement, args ...any) error {
	defer v.watch()()
	rows, err := v.tx.query(s, args...)
	if err != nil {
		return failure(v.ctx, "read", err)
	}
	defer rows.Close()
	for n := 1; rows.Next(); n++ {
		if n%page == 0 {
			v.watch()
		}
		if err := rows.Scan(columns...); err != nil {
			return failure(v.ctx, "read", err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return failure(v.ctx, "read", rows.Err())
}
