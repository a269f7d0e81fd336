package ledger

import (
	"bytes"
	"context"
	"hash/maphash"
	"math"
	"runtime"
	"sync"

	"golang.org/x/mod/sumdb/tlog"
)

// page is how many records are read at a time.
const page = 512

// storedRecord is a row of the records table.
type storedRecord struct {
	seq          int64
	kind         string
	line, hashes []byte
	examined
}

// readPage returns a page of records. Other cores hash and parse them while the rest are being read.
func (v *View) readPage(from int64) (batch []*storedRecord, err error) {
	var workers sync.WaitGroup
	read := make(chan *storedRecord, page)
	for range min(runtime.GOMAXPROCS(0), 4) {
		workers.Go(func() {
			for s := range read {
				var hash tlog.Hash
				copy(hash[:], s.hashes)
				s.examined = examine(s.line, hash)
			}
		})
	}
	var s storedRecord
	err = v.scan([]any{&s.seq, &s.kind, &s.line, &s.hashes}, func() error {
		batch = append(batch, new(s))
		read <- batch[len(batch)-1]
		return nil
	}, storedFrom, from, page)
	close(read)
	workers.Wait()
	return batch, err
}

// Walk replays every record, checks it against its stored hashes and the head, and then shows it to visit.
// What it finds wrong is a *Damage.
func (v *View) Walk(visit func(Record, *Replay) error) error {
	var replay Replay
	for from := int64(math.MinInt64); ; from = replay.Size + 1 {
		batch, err := v.readPage(from)
		if err != nil {
			return err
		}
		for _, s := range batch {
			r, err := v.replay(&replay, s)
			if err == nil {
				err = visit(r, &replay)
			}
			if err != nil {
				return err
			}
		}
		if len(batch) < page {
			break
		}
	}
	if replay.Size < v.Size {
		return Damagef(replay.Size+1, "is missing: the ledger counts %d records", v.Size)
	}
	return nil
}

func (v *View) replay(p *Replay, s *storedRecord) (Record, error) {
	switch seq := p.Size + 1; {
	case seq > v.Size:
		return Record{}, Damagef(s.seq, "was added from outside: the ledger counts %d records", v.Size)
	case s.seq != seq:
		return Record{}, Damagef(seq, "is missing: record %d stands where it should", s.seq)
	}
	r, err := p.take(s.examined)
	switch {
	case err != nil:
		return r, err
	case s.kind != r.Kind:
		return r, Damagef(s.seq, "is filed under another kind than its own")
	case s.seq == 1 && !r.At.Equal(v.Started):
		return r, Damagef(1, "is not dated when the ledger began")
	case !bytes.Equal(s.hashes, join(p.nodes)):
		return r, Damagef(s.seq, "does not match the stored tree: it or one from record %d on was altered", s.seq-s.seq&-s.seq+1)
	}
	return r, nil
}

// Check is Walk, and then checks that the derived tables are exactly what the records make them.
func (v *View) Check(visit func(Record, *Replay) error) error {
	// Rows are remembered by 64-bit digests, so that millions fit in memory. The seed is new for each check,
	// so nobody can prepare a row that has another's digest.
	seed, want := maphash.MakeSeed(), map[uint64]uint64{}
	key := func(table, id string) uint64 { return maphash.Comparable(seed, [2]string{table, id}) }
	err := v.Walk(func(r Record, p *Replay) error {
		for _, row := range r.Body.Rows {
			if row.Value == nil {
				delete(want, key(row.Table, row.ID))
			} else {
				want[key(row.Table, row.ID)] = maphash.Comparable(seed, row.stored(r.Seq))
			}
		}
		return visit(r, p)
	})
	if err != nil {
		return err
	}
	const differs = "the row %.80q of the table %.40q %s: `ordergate ledger rebuild` restores the tables from the journal"
	err = v.eachRow(func(s storedRow) error {
		if want[key(s.table, s.id)] != maphash.Comparable(seed, s) {
			return Damagef(0, differs, s.id, s.table, "is not what the journal makes it")
		}
		delete(want, key(s.table, s.id))
		return nil
	})
	if err != nil || len(want) == 0 {
		return err
	}
	return v.Walk(func(r Record, _ *Replay) error {
		for _, row := range r.Body.Rows {
			if _, missing := want[key(row.Table, row.ID)]; missing {
				return Damagef(0, differs, row.ID, row.Table, "is missing")
			}
		}
		return nil
	})
}

// Rebuild makes the derived tables anew from the journal, and returns the number of records applied.
// If the journal is damaged nothing changes. Other writers are locked out until it ends, however long it takes.
func (l *Ledger) Rebuild(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	v, err := l.begin(ctx, cancel, writing)
	if err != nil {
		return 0, err
	}
	defer v.rollback()
	if err := v.exec(deleteRows); err != nil {
		return 0, err
	}
	err = v.Walk(func(r Record, _ *Replay) error {
		for _, row := range r.Body.Rows {
			if err := v.apply(r.Seq, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return v.Size, failure(ctx, "written", v.tx.Commit())
}
