package ledger

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

var errFailedBefore = errors.New("an earlier statement of its transaction failed")

// sqliteConn is one connection, with each statement compiled at its first use.
type sqliteConn struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	// failed ends its use. SQLite may have rolled the transaction back, and would commit what follows by itself.
	failed bool
}

// run executes a statement that returns no rows.
func (c *sqliteConn) run(text string, args ...any) error {
	rows, err := c.open(text, args...)
	if err != nil {
		return err
	}
	rows.Next()
	return rows.Close()
}

func (c *sqliteConn) open(text string, args ...any) (_ sqliteRows, err error) {
	if c.failed {
		return sqliteRows{}, errFailedBefore
	}
	stmt := c.prepared[text]
	if stmt == nil {
		if stmt, _, err = c.conn.PrepareFlags(text, sqlite3.PREPARE_PERSISTENT); err == nil {
			c.prepared[text] = stmt
		}
	}
	for i := 0; i < len(args) && err == nil; i++ {
		err = bind(stmt, i+1, args[i])
	}
	if c.failed = err != nil; c.failed {
		return sqliteRows{}, err
	}
	return sqliteRows{stmt, c}, nil
}

func bind(stmt *sqlite3.Stmt, place int, arg any) error {
	switch arg := arg.(type) {
	case string:
		return stmt.BindText(place, arg)
	case int64:
		return stmt.BindInt64(place, arg)
	case int:
		return stmt.BindInt(place, arg)
	case []byte:
		return stmt.BindBlob(place, arg)
	}
	return fmt.Errorf("bug: a statement can't take a %T", arg)
}

// close rolls back whatever is open.
func (c *sqliteConn) close() error {
	for _, stmt := range c.prepared {
		_ = stmt.Close() // it only repeats the statement's last error
	}
	return c.conn.Close()
}

// sqliteRows is a statement under way.
type sqliteRows struct {
	stmt *sqlite3.Stmt
	conn *sqliteConn
}

func (r sqliteRows) Next() bool {
	r.conn.failed = true // for a panic
	more := r.stmt.Step()
	r.conn.failed = r.stmt.Err() != nil
	return more
}

func (r sqliteRows) Scan(columns ...any) error {
	for i, column := range columns {
		switch column := column.(type) {
		case *sql.RawBytes:
			*column = r.stmt.ColumnRawBlob(i)
		case *[]byte:
			*column = bytes.Clone(r.stmt.ColumnRawBlob(i))
		case *string:
			*column = r.stmt.ColumnText(i)
		case *int64:
			// SQLite would read any text as zero.
			if r.stmt.ColumnType(i) != sqlite3.INTEGER {
				return fmt.Errorf("its column %s holds what is not a whole number", r.stmt.ColumnName(i))
			}
			*column = r.stmt.ColumnInt64(i)
		default:
			return fmt.Errorf("bug: a column can't be read into a %T", column)
		}
	}
	return r.stmt.Err()
}

func (r sqliteRows) Err() error { return r.stmt.Err() }

// Close returns the error that ended the rows, if one did.
func (r sqliteRows) Close() error {
	if r.stmt == nil {
		return nil
	}
	ended := r.stmt.Err()
	if err := r.stmt.Reset(); ended == nil {
		return err
	}
	return ended
}
