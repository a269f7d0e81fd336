package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/pressly/goose/v3"
)

func sqlite(path string) func(context.Context) (database, error) {
	return func(ctx context.Context) (database, error) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if err := createSQLite(ctx, path); err != nil {
				return nil, err
			}
		}
		pool := &sqlitePool{uri: sqliteURI(path)}
		old, err := outdated(pool.format(ctx))
		if old {
			err = migrateSQLite(ctx, path)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), pool.Close())
		}
		return pool, nil
	}
}

// sqliteURI is opaque so that a Windows drive letter isn't read as a host.
func sqliteURI(path string) string {
	file := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return "file:" + file + "?mode=rw&_txlock=deferred&_pragma=busy_timeout(5000)&_pragma=synchronous(full)"
}

func migrateSQLite(ctx context.Context, path string) error {
	db, err := driver.Open(sqliteURI(path))
	if err != nil {
		return err
	}
	if err = migrate(ctx, db, goose.DialectSQLite3); err == nil {
		_, err = db.ExecContext(ctx, "PRAGMA journal_mode = wal")
	}
	return errors.Join(err, db.Close())
}

// createSQLite builds an empty ledger aside and links it into place. So processes that start together agree on one
// file, and a file at path without a ledger's tables, even an empty one, is known to be damaged and is left alone.
func createSQLite(ctx context.Context, path string) error {
	if wal, err := os.Stat(path + "-wal"); err == nil && wal.Size() > 0 {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%s is gone but %s remains: restore the first or remove the second", path, wal.Name())
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + ".new-" + rand.Text()
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := migrateSQLite(ctx, draft); err != nil {
		return err
	}
	if err := os.Link(draft, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
