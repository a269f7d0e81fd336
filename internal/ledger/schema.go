package ledger

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Format is the number of the last migration. A release that stores something which earlier ones would
// misread adds a migration, even an empty one, so that they refuse the ledger.
const Format = 1

//go:embed migrations/*.sql
var migrations embed.FS

const selectFormat = `SELECT max(version_id) FROM goose_db_version`

// outdated takes what came of selectFormat, and reports whether the ledger needs migrating. It refuses a newer one.
func outdated(format int64, unread error) (bool, error) {
	switch {
	case unread != nil:
		return false, fmt.Errorf("it is damaged, locked or not a ledger, and was left as it is: %w", unread)
	case format > Format:
		return false, fmt.Errorf("it was written by a newer ordergate (format %d; this one reads up to %d): upgrade ordergate", format, Format)
	}
	return format < Format, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
