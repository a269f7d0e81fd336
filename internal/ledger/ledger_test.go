package ledger_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/sync/errgroup"

	"ordergate/internal/ledger"
	"ordergate/internal/ledger/ledgertest"
)

type note struct {
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	Open bool      `json:"open"`
	Text string    `json:"text"`
}

var notes = ledger.Table[note]{Name: "notes", Key: func(n note) ledger.Key {
	return ledger.Key{ID: n.ID, At: n.At, Live: n.Open, Topic: n.Text, Link: n.Text}
}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func put(t *testing.T, l *ledger.Ledger, n note) {
	t.Helper()
	err := l.Write(t.Context(), func(tx *ledger.Tx) error {
		n.At = tx.Now
		return errors.Join(notes.Put(tx, n), ledger.Append(tx, "note", n))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func view(t *testing.T, l *ledger.Ledger, read func(*ledger.View)) {
	t.Helper()
	if err := l.Read(t.Context(), func(v *ledger.View) error { read(v); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestRecordsProveAgainstTheRootAndTimeNeverGoesBack(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		l := store.Open(func() time.Time { now = now.Add(-time.Hour); return now })
		for range 13 {
			put(t, l, note{ID: "a", Text: "password=swordfish"})
		}
		view(t, l, func(v *ledger.View) {
			root, records := must(tlog.TreeHash(v.Size, v)), must(v.Records(1, 100))
			if len(records) != 13 {
				t.Fatalf("%d records", len(records))
			}
			for i, r := range records {
				if r.Seq != int64(i+1) || !r.At.Equal(v.Started) || bytes.Contains(r.Line, []byte("swordfish")) {
					t.Errorf("record %d is %s", i+1, r.Line)
				}
				if err := tlog.CheckRecord(must(tlog.ProveRecord(v.Size, r.Seq-1, v)), v.Size, root, r.Seq-1, tlog.RecordHash(r.Line)); err != nil {
					t.Errorf("record %d: %v", r.Seq, err)
				}
			}
		})
	})
}

func TestTableLookups(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		now := start
		l := store.Open(func() time.Time { return now })
		for _, n := range []note{{ID: "a", Open: true, Text: "x"}, {ID: "b", Text: "y"}, {ID: "c", Open: true, Text: "x"}, {ID: "a", Text: "x"}} {
			put(t, l, n)
			now = now.Add(time.Minute)
		}
		ids := func(list []note, err error) (joined string) {
			for _, n := range must(list, err) {
				joined += n.ID
			}
			return joined
		}
		view(t, l, func(v *ledger.View) {
			got := []string{
				ids(notes.Live(v)), ids(notes.Linked(v, "x")), ids(notes.Since(v, "", start)), ids(notes.Since(v, "x", start.Add(3*time.Minute))),
				ids(notes.Newest(v, "", time.Time{}, 2)), ids(notes.Newest(v, "x", start.Add(3*time.Minute), 5)),
			}
			if diff := cmp.Diff([]string{"c", "ca", "bca", "a", "ac", "c"}, got); diff != "" {
				t.Error(diff)
			}
		})
	})
}

func TestNothingIsKeptWithoutARecordOrAfterAFailure(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		l := store.Open(time.Now)
		for _, write := range []func(*ledger.Tx) error{
			func(tx *ledger.Tx) error { return notes.Put(tx, note{ID: "a"}) },
			func(tx *ledger.Tx) error {
				return errors.Join(notes.Put(tx, note{ID: "a"}), ledger.Append(tx, "note", 1), errors.New("no"))
			},
		} {
			if l.Write(t.Context(), write) == nil {
				t.Error("the write succeeded")
			}
		}
		view(t, l, func(v *ledger.View) {
			if _, found, err := notes.Get(v, "a"); found || err != nil || v.Size != 0 {
				t.Errorf("found %t, size %d, error %v", found, v.Size, err)
			}
		})
	})
}

func TestDamagedFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	for _, contents := range []string{"", strings.Repeat("not a database ", 100)} {
		path := filepath.Join(t.TempDir(), "ledger.db")
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		l := ledger.Open(path, time.Now)
		if err := l.Write(t.Context(), func(tx *ledger.Tx) error { return ledger.Append(tx, "note", 1) }); err == nil || !strings.Contains(err.Error(), "left as it is") {
			t.Errorf("got %v", err)
		}
		if string(must(os.ReadFile(path))) != contents {
			t.Error("the file changed")
		}
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
		put(t, l, note{ID: "the failure was not cached"})
		_ = l.Close()
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		l := store.Open(time.Now)
		put(t, l, note{ID: "a"})
		store.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, true)`)
		_ = l.Close()
		if err := l.Read(t.Context(), func(*ledger.View) error { return nil }); err == nil || !strings.Contains(err.Error(), "newer ordergate") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnyTextIsAKeyAndTiesSortByBytes(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		l := store.Open(time.Now)
		long := ""
		for len(long) < 9000 {
			long += rand.Text()
		}
		for _, text := range []string{"nul\x00", "bad\xff", long, "'; --"} {
			put(t, l, note{ID: text, Text: text})
			view(t, l, func(v *ledger.View) {
				if _, found, err := notes.Get(v, text); !found || len(must(notes.Linked(v, text))) != 1 {
					t.Errorf("%.20q is not found: %v", text, err)
				}
			})
		}
		err := l.Write(t.Context(), func(tx *ledger.Tx) error {
			return errors.Join(notes.Put(tx, note{ID: "a", Open: true}), notes.Put(tx, note{ID: "B", Open: true}), ledger.Append(tx, "note", 1))
		})
		view(t, l, func(v *ledger.View) {
			if live := must(notes.Live(v)); err != nil || live[0].ID != "B" {
				t.Errorf("got %v, %v", live, err)
			}
		})
	})
}

func TestProcessesThatStartTogetherShareOneJournalAndOneCap(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		const limit = 28
		var processes errgroup.Group
		for range 6 {
			l := store.Open(time.Now)
			for range 8 {
				processes.Go(func() error {
					return l.Write(t.Context(), func(tx *ledger.Tx) error {
						live, err := notes.Live(tx.View)
						if err == nil && len(live) < limit {
							err = notes.Put(tx, note{ID: rand.Text(), Open: true})
						}
						return errors.Join(err, ledger.Append(tx, "note", len(live)))
					})
				})
			}
		}
		if err := processes.Wait(); err != nil {
			t.Fatal(err)
		}
		view(t, store.Open(time.Now), func(v *ledger.View) {
			if live, err := len(must(notes.Live(v))), v.Check(ignore); live != limit || v.Size != 48 || err != nil {
				t.Errorf("%d rows, %d records, %v", live, v.Size, err)
			}
		})
	})
}

func TestAViewDoesNotSeeLaterWrites(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		l := store.Open(time.Now)
		put(t, l, note{ID: "a", Open: true})
		view(t, l, func(v *ledger.View) {
			put(t, l, note{ID: "b", Open: true})
			if live, err := must(notes.Live(v)), v.Check(ignore); len(live) != 1 || err != nil {
				t.Errorf("got %v, %v", live, err)
			}
		})
	})
}

func TestAWriteReadsItsOwnChanges(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, store ledgertest.Store) {
		l, random, model := store.Open(time.Now), mathrand.New(mathrand.NewPCG(1, 2)), map[string]note{}
		step := func(tx *ledger.Tx) (err error) {
			n := note{ID: strconv.Itoa(random.IntN(4)), Open: random.IntN(2) == 0, Text: strconv.Itoa(random.IntN(2))}
			switch model[n.ID] = n; random.IntN(3) {
			case 0:
				err = notes.Put(tx, n)
			case 1:
				err = notes.PutChanged(tx, n)
			default:
				delete(model, n.ID)
				err = notes.Delete(tx, n.ID)
			}
			id := strconv.Itoa(random.IntN(4))
			if got, found, err := notes.Get(tx.View, id); got != model[id] || found != (got.ID != "") || err != nil {
				t.Fatalf("got %v, %t, %v; want %v", got, found, err, model[id])
			}
			live, want := map[string]note{}, maps.Clone(model)
			for _, n := range must(notes.Live(tx.View)) {
				live[n.ID] = n
			}
			if maps.DeleteFunc(want, func(_ string, n note) bool { return !n.Open }); !maps.Equal(live, want) {
				t.Fatalf("live are %v, want %v", live, want)
			}
			return err
		}
		for range 20 {
			err := l.Write(t.Context(), func(tx *ledger.Tx) (err error) {
				for range 20 {
					err = errors.Join(err, step(tx))
				}
				return errors.Join(err, ledger.Append(tx, "note", 1))
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		view(t, l, func(v *ledger.View) {
			if err := v.Check(ignore); err != nil {
				t.Error(err)
			}
		})
	})
}
