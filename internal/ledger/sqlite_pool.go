package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3"
)

// maxIdle is enough for a writer and a reader beside it.
const maxIdle = 2

// sqlitePool stands where database/sql would. That starts a goroutine for each query, which costs more than the query
// does, and takes any idle connection, whose cached pages SQLite drops if another has written since.
type sqlitePool struct {
	uri string

	mu sync.Mutex // guards the fields below
	// idle ends with writer, the connection that last wrote, unless that is in use.
	idle   []*sqliteConn
	writer *sqliteConn
	closed bool
}

func (p *sqlitePool) begin(ctx context.Context, purpose purpose) (transaction, error) {
	c, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	start := beginReading
	if purpose == writing {
		start = beginWriting
	}
	if err := c.run(start); err != nil {
		return nil, errors.Join(err, p.release(c, false))
	}
	return &sqliteTx{c, p}, nil
}

func (p *sqlitePool) format(ctx context.Context) (format int64, err error) {
	c, err := p.take(ctx)
	if err != nil {
		return 0, err
	}
	rows, err := c.open(selectFormat)
	if err == nil && rows.Next() {
		err = rows.Scan(&format)
	}
	return format, errors.Join(err, rows.Close(), p.release(c, false))
}

func (p *sqlitePool) take(ctx context.Context) (c *sqliteConn, _ error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		c, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if c == nil {
		conn, err := sqlite3.OpenContext(ctx, p.uri)
		if err != nil {
			return nil, err
		}
		c = &sqliteConn{conn: conn, prepared: map[string]*sqlite3.Stmt{}}
	}
	c.conn.SetInterrupt(ctx)
	return c, nil
}

// release keeps a connection only if nothing failed on it, so that none comes back with a transaction open.
func (p *sqlitePool) release(c *sqliteConn, wrote bool) error {
	p.mu.Lock()
	if wrote {
		p.writer = c
	}
	switch {
	case c.failed || p.closed:
	case c == p.writer:
		p.idle, c = append(p.idle, c), nil
	default:
		p.idle, c = slices.Insert(p.idle, 0, c), nil
	}
	if len(p.idle) > maxIdle {
		c = p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.mu.Unlock()
	if c == nil {
		return nil
	}
	return c.close()
}

// Close leaves a connection that is in use to be closed when its transaction ends.
func (p *sqlitePool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		err = errors.Join(err, c.close())
	}
	p.idle, p.closed = nil, true
	return err
}

// sqliteTx has no connection once it has ended, since that is then another's.
type sqliteTx struct {
	conn *sqliteConn
	pool *sqlitePool
}

const (
	beginReading = "BEGIN DEFERRED"
	beginWriting = "BEGIN IMMEDIATE"
)

var errEnded = errors.New("bug: its transaction has ended")

// adaptToSQLite only reads the head, since beginWriting has already locked the whole file.
func adaptToSQLite(s statement) string {
	if s == lockHead {
		s = readHead
	}
	return statements[s]
}

func (t *sqliteTx) exec(s statement, args ...any) error {
	if t.conn == nil {
		return errEnded
	}
	return t.conn.run(adaptToSQLite(s), args...)
}

func (t *sqliteTx) query(s statement, args ...any) (cursor, error) {
	if t.conn == nil {
		return nil, errEnded
	}
	return t.conn.open(adaptToSQLite(s), args...)
}

func (t *sqliteTx) Commit() error {
	c := t.conn
	if c == nil {
		return errEnded
	}
	// Once begun it must not be interrupted, or records that are on disk could be reported as lost.
	if err := c.conn.SetInterrupt(context.Background()).Err(); err != nil {
		return err
	}
	if err := c.run("COMMIT"); err != nil {
		return err
	}
	t.conn = nil
	_ = t.pool.release(c, true) // the records are on disk, whatever becomes of a spare connection
	return nil
}

func (t *sqliteTx) Rollback() error {
	c := t.conn
	if c == nil {
		return nil
	}
	t.conn = nil
	c.conn.SetInterrupt(context.Background())
	return errors.Join(c.run("ROLLBACK"), t.pool.release(c, false))
}
