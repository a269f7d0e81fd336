// Package ledger keeps the journal: records with no gaps, hashed into a Merkle tree, and the tables derived from them.
//
// A derived row changes only as part of a record, which holds the row's new value, so the tables can be rebuilt
// from the journal with no policy and no arithmetic. A ledger that can't be read is an error, never an empty ledger.
// Start with Ledger.Write and Table.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// patience bounds each statement of a read. A write that takes longer, the wait for other writers included, fails.
const patience = 8 * time.Second

var errSlow = fmt.Errorf("it did not answer within %s", patience)

// Ledger is safe for concurrent use, and for use by several processes at once.
type Ledger struct {
	// connect returns the database at this release's format.
	connect func(context.Context) (database, error)
	clock   func() time.Time
	// turn queues this process's writers, which would otherwise poll the database's lock.
	turn  chan struct{}
	wrote atomic.Bool

	mu sync.Mutex
	db database // guarded by mu; nil until a connection has succeeded
}

// Open returns the ledger in a SQLite file, which is made on first use. Open itself touches nothing:
// each use tries to connect until one succeeds, so a ledger that is mended works again without a restart.
func Open(path string, clock func() time.Time) *Ledger {
	return &Ledger{connect: sqlite(path), clock: clock, turn: make(chan struct{}, 1)}
}

// OpenURL is Open for the ledger in a PostgreSQL database. No error holds the URL.
func OpenURL(url string, clock func() time.Time) *Ledger {
	return &Ledger{connect: postgres(url), clock: clock, turn: make(chan struct{}, 1)}
}

// Close releases the database. A later use connects again.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.db == nil {
		return nil
	}
	db := l.db
	l.db = nil
	return db.Close()
}

// Wrote reports whether a Write through this value may have added a record.
func (l *Ledger) Wrote() bool { return l.wrote.Load() }

func (l *Ledger) connected(ctx context.Context) (database, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.db == nil {
		db, err := l.connect(ctx)
		if err != nil {
			return nil, failure(ctx, "opened", err)
		}
		l.db = db
	}
	return l.db, nil
}

// View is the ledger at one moment.
type View struct {
	// Now is the ledger's time: the clock, or the last record's time if the clock has been set back.
	Now time.Time
	// Clock is the clock's own time. It goes on while Now stands still, so what must lapse is timed by both.
	Clock time.Time
	// Started is the time of the first record, or Now if there is none.
	Started time.Time
	// Size is the number of records, and so the seq of the last.
	Size int64

	ctx context.Context
	tx  transaction
	// watchdog ends ctx when it fires. It runs only while the database is being waited for.
	watchdog *time.Timer
	recalled map[lookup][][]byte
}

// Tx is a View that no other writer can change until it ends.
type Tx struct {
	*View
	rows []Row // changed since the last record, which the next one will hold
}

// Read calls read with a consistent view. It doesn't wait for writers.
func (l *Ledger) Read(ctx context.Context, read func(*View) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	v, err := l.begin(ctx, cancel, reading)
	if err != nil {
		return err
	}
	defer v.rollback()
	return read(v)
}

// Write calls write in a transaction, and returns nil only once its records are on disk. If write fails nothing is kept.
// Cancelling ctx doesn't stop it: a caller that hangs up must still be recorded. Make no network call inside write.
func (l *Ledger) Write(ctx context.Context, write func(*Tx) error) error {
	ctx, stop := context.WithTimeoutCause(context.WithoutCancel(ctx), patience, errSlow)
	defer stop()
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return fmt.Errorf("the ledger stayed busy for %s", patience)
	}
	v, err := l.begin(ctx, func(error) { stop() }, writing)
	if err != nil {
		return err
	}
	defer v.rollback()
	tx, size := &Tx{View: v}, v.Size
	if err := write(tx); err != nil {
		return err
	}
	if len(tx.rows) > 0 {
		return errors.New("bug: the ledger's tables were changed without a record")
	}
	if v.Size == size {
		return nil
	}
	l.wrote.Store(true)
	if err = v.exec(moveHead, v.Size, v.Now.UnixMicro(), v.Started.UnixMicro()); err == nil {
		err = failure(ctx, "written", v.tx.Commit())
	}
	return err
}

func (l *Ledger) begin(ctx context.Context, cancel context.CancelCauseFunc, purpose purpose) (*View, error) {
	watchdog := time.AfterFunc(patience, func() { cancel(errSlow) })
	defer watchdog.Stop()
	db, err := l.connected(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := db.begin(ctx, purpose)
	if err != nil {
		return nil, failure(ctx, "opened", err)
	}
	v, head := &View{ctx: ctx, tx: tx, watchdog: watchdog}, readHead
	if purpose == writing {
		head = lockHead
	}
	var last, started int64
	found := false
	err = v.scan([]any{&v.Size, &last, &started}, func() error { found = true; return nil }, head)
	if err == nil && !found {
		err = errors.New("the ledger is damaged: its head row is missing")
	}
	if err != nil {
		v.rollback()
		return nil, err
	}
	v.Clock = time.UnixMicro(l.clock().UnixMicro()).UTC()
	v.Now = time.UnixMicro(max(v.Clock.UnixMicro(), last)).UTC()
	v.Started = v.Now
	if v.Size > 0 {
		v.Started = time.UnixMicro(started).UTC()
	}
	return v, nil
}

// rollback ends a transaction that wasn't committed. Its error adds nothing: the work is dropped either way.
func (v *View) rollback() {
	defer v.watch()()
	_ = v.tx.Rollback()
}

// watch runs the watchdog until stop is called, so that a server which goes silent can't hold a caller for ever.
func (v *View) watch() (stop func() bool) {
	v.watchdog.Reset(patience)
	return v.watchdog.Stop
}

// failure is the way out for every error of the database.
func failure(ctx context.Context, verb string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else {
		err = withoutAddress(err)
	}
	return fmt.Errorf("the ledger can't be %s: %w", verb, err)
}
