package ledger

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// fileLedger returns a ledger of one record, and a way to change its file from outside.
func fileLedger(t *testing.T) (_ *Ledger, outside func(sql string)) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	l := Open(path, time.Now)
	t.Cleanup(func() { _ = l.Close() })
	if err := appendOne(t, l); err != nil {
		t.Fatal(err)
	}
	return l, func(sql string) {
		conn, err := sqlite3.Open(sqliteURI(path))
		if err == nil {
			defer conn.Close()
			err = conn.Exec(sql)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func appendOne(t *testing.T, l *Ledger) error {
	return l.Write(t.Context(), func(tx *Tx) error { return Append(tx, "note", 1) })
}

func wantSize(t *testing.T, l *Ledger, want int64) {
	t.Helper()
	err := l.Read(t.Context(), func(v *View) error {
		if v.Size != want {
			t.Errorf("the ledger has %d records, want %d", v.Size, want)
		}
		return v.Check(func(Record, *Replay) error { return nil })
	})
	if err != nil {
		t.Error(err)
	}
}

// A full disk rolls a transaction back as this trigger does.
func TestNothingIsWrittenAfterSQLiteHasRolledBack(t *testing.T) {
	l, outside := fileLedger(t)
	outside(`CREATE TRIGGER full BEFORE INSERT ON records WHEN new.kind = 'large' BEGIN SELECT RAISE(ROLLBACK, 'full'); END`)
	err := l.Write(t.Context(), func(tx *Tx) error {
		_ = Append(tx, "large", 1)
		return Append(tx, "note", 1)
	})
	if err == nil {
		t.Error("the write succeeded")
	}
	wantSize(t, l, 1)
}

func TestTimeRunningOutInACommitDoesNotFailIt(t *testing.T) {
	l, _ := fileLedger(t)
	// SQLite looks for an interrupt once in 1,000 steps of a statement, which COMMIT takes some hundred uses to reach.
	const commits = 1500
	for n := range commits {
		ctx, runOut := context.WithCancel(t.Context())
		err := l.Write(t.Context(), func(tx *Tx) error {
			conn := tx.tx.(*sqliteTx).conn.conn
			conn.SetInterrupt(ctx)
			conn.CommitHook(func() bool { runOut(); return true })
			return Append(tx, "note", 1)
		})
		if runOut(); err != nil {
			t.Fatalf("commit %d: %v", n, err)
		}
	}
	wantSize(t, l, 1+commits)
}

func TestADamagedHeadNeverReadsAsEmpty(t *testing.T) {
	for sql, want := range map[string]string{`DELETE FROM head`: "head row is missing", `UPDATE head SET size = 'x'`: "not a whole number"} {
		l, outside := fileLedger(t)
		outside(sql)
		for _, err := range []error{appendOne(t, l), l.Read(t.Context(), func(*View) error { return nil })} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("after %s: %v", sql, err)
			}
		}
	}
}

func TestAConnectionComesBackCleanFromAPanicOrAHangUp(t *testing.T) {
	l, _ := fileLedger(t)
	func() {
		defer func() { _ = recover() }()
		_ = l.Write(t.Context(), func(tx *Tx) error { panic(Append(tx, "note", 1)) })
	}()
	ctx, hangUp := context.WithCancel(t.Context())
	var ended *View
	err := l.Read(ctx, func(v *View) error {
		hangUp()
		_, err := v.Records(1, 1)
		ended = v
		return err
	})
	if _, late := ended.Records(1, 1); err == nil || late == nil {
		t.Errorf("a read after the hang-up gave %v, and after its end %v", err, late)
	}
	if err := appendOne(t, l); err != nil {
		t.Error(err)
	}
	wantSize(t, l, 2)
}

func TestThePoolKeepsTheWriterAndStaysSmall(t *testing.T) {
	l, _ := fileLedger(t)
	pool := l.db.(*sqlitePool)
	writer := pool.writer
	var readers, begun sync.WaitGroup
	const crowd = 4 * maxIdle
	begun.Add(crowd)
	for range crowd {
		readers.Go(func() {
			if err := l.Read(t.Context(), func(*View) error { begun.Done(); begun.Wait(); return nil }); err != nil {
				t.Error(err)
				begun.Done()
			}
		})
	}
	readers.Wait()
	if err := appendOne(t, l); err != nil || len(pool.idle) != maxIdle || pool.writer != writer {
		t.Errorf("%d are idle, the same connection wrote: %t, error %v", len(pool.idle), pool.writer == writer, err)
	}
}

func TestAWriteOutlivesClose(t *testing.T) {
	l, _ := fileLedger(t)
	pool := l.db.(*sqlitePool)
	err := l.Write(t.Context(), func(tx *Tx) error {
		if err := l.Close(); err != nil {
			return err
		}
		return Append(tx, "note", 1)
	})
	if err != nil || len(pool.idle) > 0 {
		t.Errorf("%d connections are left open, error %v", len(pool.idle), err)
	}
	wantSize(t, l, 2)
}
