package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3/driver"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	// seal makes a moved file refuse new records, in running processes too, so that no caps are kept in two places.
	seal = `CREATE TRIGGER IF NOT EXISTS moved BEFORE INSERT ON records
		BEGIN SELECT RAISE(ABORT, 'it was moved to PostgreSQL: set ledger.url and start ordergate again'); END`
	unseal = `DROP TRIGGER moved`

	// rowsPerInsert keeps a statement's parameters under PostgreSQL's 65,535.
	rowsPerInsert = 500
)

// Move copies the ledger in a SQLite file into an empty PostgreSQL database, and returns the tree that both now have.
// The file is kept, and takes no more records. A move that is cut short copies nothing, and can be run again.
func Move(ctx context.Context, path, url string) (tree tlog.Tree, err error) {
	if _, err := os.Stat(path); err != nil {
		return tree, fmt.Errorf("there is no ledger to move: %w", err)
	}
	from, to := Open(path, time.Now), OpenURL(url, time.Now)
	defer from.Close()
	defer to.Close()
	var there tlog.Tree
	err = to.Read(ctx, func(v *View) (err error) { there, err = v.Tree(v.Size); return err })
	if err != nil {
		return tree, err
	}
	err = from.Read(ctx, func(v *View) (err error) {
		if err = v.Check(func(Record, *Replay) error { return nil }); err == nil {
			tree, err = v.Tree(v.Size)
		}
		return err
	})
	if err != nil {
		return tree, fmt.Errorf("nothing was moved: %w", err)
	}
	if there.N > 0 && there != tree {
		return tree, occupied(there.N)
	}
	file, err := driver.Open(sqliteURI(path))
	if err != nil {
		return tree, failure(ctx, "opened", err)
	}
	defer file.Close()
	if _, err := file.ExecContext(ctx, seal); err != nil {
		return tree, failure(ctx, "written", err)
	}
	committing := false
	err = from.Read(ctx, func(source *View) (err error) {
		if tree, err = source.Tree(source.Size); err != nil || tree == there {
			return err
		}
		return to.fill(ctx, source, &committing)
	})
	switch {
	case err == nil:
		return tree, nil
	case committing:
		return tree, fmt.Errorf("the move may not have finished, and the file takes no more records: run it again: %w", err)
	}
	_, unsealed := file.ExecContext(context.WithoutCancel(ctx), unseal)
	return tree, errors.Join(fmt.Errorf("nothing was moved: %w", err), unsealed)
}

func occupied(size int64) error {
	return fmt.Errorf("the database already holds a ledger of %d records, and two ledgers can't be merged: move into an empty one", size)
}

// fill copies source into an empty ledger, in one transaction. It sets committing once the outcome may be unknown.
func (l *Ledger) fill(ctx context.Context, source *View, committing *bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	v, err := l.begin(ctx, cancel, writing)
	if err != nil {
		return err
	}
	defer v.rollback()
	if v.Size > 0 {
		return occupied(v.Size)
	}
	var last time.Time
	records := inserter{view: v, into: "records (seq, kind, line, hashes)"}
	rows := inserter{view: v, into: "derived (tbl, id, seq, at, live, topic, link, value)"}
	for _, step := range []func() error{
		func() error {
			return source.Walk(func(r Record, p *Replay) error {
				last = r.At
				return records.add(r.Seq, r.Kind, string(r.Line), join(p.nodes))
			})
		},
		records.flush,
		func() error { return source.eachRow(func(s storedRow) error { return rows.add(s.values()...) }) },
		rows.flush,
		func() error { return v.exec(moveHead, source.Size, last.UnixMicro(), source.Started.UnixMicro()) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	*committing = true
	return failure(ctx, "written", v.tx.Commit())
}

// inserter sends rows to PostgreSQL many at a time, since a round trip for each would take hours over a network.
type inserter struct {
	view   *View
	into   string
	tuples []string
	args   []any
}

func (in *inserter) add(values ...any) error {
	places := make([]string, len(values))
	for i := range values {
		places[i] = fmt.Sprintf("$%d", len(in.args)+i+1)
	}
	in.tuples, in.args = append(in.tuples, "("+strings.Join(places, ",")+")"), append(in.args, values...)
	if len(in.tuples) < rowsPerInsert {
		return nil
	}
	return in.flush()
}

func (in *inserter) flush() error {
	if len(in.tuples) == 0 {
		return nil
	}
	v := in.view
	defer v.watch()()
	_, err := v.tx.(postgresTx).ExecContext(v.ctx, "INSERT INTO "+in.into+" VALUES "+strings.Join(in.tuples, ","), in.args...)
	in.tuples, in.args = in.tuples[:0], in.args[:0]
	return failure(v.ctx, "written", err)
}
