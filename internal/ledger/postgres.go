package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"ordergate/internal/redact"
)

const (
	connectTimeout = 3 * time.Second
	maxConnections = 8
	// migrationLock is the advisory lock under which the tables are made: "ordergat" in ASCII.
	migrationLock int64 = 0x6f72646572676174
)

func postgres(url string) func(context.Context) (database, error) {
	redact.Register(url)
	return func(ctx context.Context) (database, error) {
		db, err := connectPostgres(ctx, url)
		if err != nil {
			return nil, err
		}
		p := &postgresDB{DB: db}
		for s := range statements {
			if p.prepared[s], err = db.PrepareContext(ctx, adaptToPostgres(statement(s))); err != nil {
				return nil, errors.Join(err, db.Close())
			}
		}
		return p, nil
	}
}

type postgresDB struct {
	*sql.DB
	prepared [len(statements)]*sql.Stmt
}

func (p *postgresDB) begin(ctx context.Context, purpose purpose) (transaction, error) {
	options := &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}
	if purpose == writing {
		// A writer must see what the one before it committed while it waited for the head row.
		options = &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	}
	tx, err := p.BeginTx(ctx, options)
	// After a restart of the server every pooled connection is dead, and each shows it only when it is tried.
	for tries := 0; lost(err) && tries < maxConnections; tries++ {
		tx, err = p.BeginTx(ctx, options)
	}
	return postgresTx{tx, ctx, p}, err
}

type postgresTx struct {
	*sql.Tx
	ctx context.Context
	db  *postgresDB
}

func (t postgresTx) exec(s statement, args ...any) error {
	_, err := t.StmtContext(t.ctx, t.db.prepared[s]).ExecContext(t.ctx, args...)
	return err
}

func (t postgresTx) query(s statement, args ...any) (cursor, error) {
	return t.StmtContext(t.ctx, t.db.prepared[s]).QueryContext(t.ctx, args...) //nolint:rowserrcheck // View.scan, the one caller, checks it.
}

// writerSettings last for one transaction. A host that freezes while it holds the head row is cut off, so that it
// can't stop the others; and a commit reaches the disk before it is reported, whatever the server's default.
const writerSettings = ` AND set_config('idle_in_transaction_session_timeout', '10s', true) <> ''
	AND set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true) <> '' RETURNING`

// adaptToPostgres adds writerSettings, and sorts ids by their bytes as SQLite does.
func adaptToPostgres(s statement) string {
	return strings.NewReplacer(" RETURNING", writerSettings, "seq, id", `seq, id COLLATE "C"`, "id DESC", `id COLLATE "C" DESC`).Replace(statements[s])
}

func connectPostgres(ctx context.Context, url string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, errors.New("ledger.url must be like postgres://USER:PASSWORD@HOST:5432/DATABASE, with any @ : / ? # % in the password percent-encoded, and the files that it names must exist")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections / 2)
	if err := upgradePostgres(ctx, db); err != nil {
		_ = db.Close() // its error could name the server
		return nil, err
	}
	return db, nil
}

// upgradePostgres makes or upgrades the tables. Processes that start together take turns, and all but one find it done.
func upgradePostgres(ctx context.Context, db *sql.DB) error {
	turn, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = turn.Rollback() }()
	if _, err := turn.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return err
	}
	var versioned, begun bool
	err = db.QueryRowContext(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL, to_regclass('head') IS NOT NULL`).Scan(&versioned, &begun)
	if err != nil {
		return err
	}
	if begun {
		var format int64
		err := db.QueryRowContext(ctx, selectFormat).Scan(&format)
		if old, err := outdated(format, err); !old {
			return err
		}
		return migrate(ctx, db, goose.DialectPostgres)
	}
	if versioned {
		if err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM goose_db_version WHERE version_id > 0)`).Scan(&begun); err != nil {
			return err
		}
	}
	if begun {
		return errors.New("the database holds another program's tables or a damaged ledger, and was left as it is: give the ledger a database or a schema of its own")
	}
	return migrate(ctx, db, goose.DialectPostgres)
}

// withoutAddress rewords the errors in which the driver names the server, the user or the database.
func withoutAddress(err error) error {
	var (
		connect *pgconn.ConnectError
		server  *pgconn.PgError
	)
	connecting := errors.As(err, &connect)
	switch {
	case connecting && errors.As(err, &server):
		why := map[string]string{
			"28": "it refuses the user or the password",
			"3D": "it has no such database",
			"42": "the user lacks a privilege, or the URL has an unknown parameter",
			"53": "it has too many connections",
			"57": "it is starting or stopping",
		}[fmt.Sprintf("%.2s", server.Code)]
		return fmt.Errorf("PostgreSQL turned the connection down (SQLSTATE %s): %s", server.Code, cmp.Or(why, "see its log"))
	case connecting:
		return fmt.Errorf("PostgreSQL can't be reached: %s", cmp.Or(redact.Unreached(err), "the handshake failed: check the port and sslmode"))
	case lost(err):
		return errors.New("the connection to PostgreSQL was lost")
	}
	return err
}

// lost reports whether a connection that had worked is gone.
func lost(err error) bool {
	return !errors.As(err, new(*pgconn.ConnectError)) && (errors.As(err, new(*net.OpError)) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn))
}
