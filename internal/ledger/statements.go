package ledger

type statement int

const (
	readHead statement = iota
	lockHead
	moveHead
	addRecord
	recordsFrom
	recordsBefore
	recordHashes
	storedFrom
	everyRow
	deleteRows
	putRow
	deleteRow
	rowByID
	rowsLive
	rowsLinked
	rowsSince
	rowsOnTopicSince
	rowsBefore
	rowsOnTopicBefore
)

const selectRows = `SELECT value FROM derived WHERE tbl = $1 AND `

// statements is all the SQL that runs after opening. It is the same for SQLite and PostgreSQL, but for adaptToSQLite and adaptToPostgres.
// SQLite numbers parameters as they first appear, so each statement must use them in order.
// A condition that repeats a partial index's own lets both planners use that index.
var statements = [...]string{
	readHead:      `SELECT size, at, started FROM head WHERE id = 1`,
	lockHead:      `UPDATE head SET size = size WHERE id = 1 RETURNING size, at, started`,
	moveHead:      `UPDATE head SET size = $1, at = $2, started = $3 WHERE id = 1`,
	addRecord:     `INSERT INTO records (seq, kind, line, hashes) VALUES ($1, $2, $3, $4)`,
	recordsFrom:   `SELECT line FROM records WHERE seq >= $1 ORDER BY seq LIMIT $2`,
	recordsBefore: `SELECT line FROM records WHERE seq < $1 AND kind = $2 ORDER BY seq DESC LIMIT $3`,
	recordHashes:  `SELECT hashes FROM records WHERE seq = $1`,
	storedFrom:    `SELECT seq, kind, line, hashes FROM records WHERE seq >= $1 ORDER BY seq LIMIT $2`,
	everyRow:      `SELECT tbl, id, seq, at, live, topic, link, value FROM derived`,
	deleteRows:    `DELETE FROM derived`,
	putRow: `INSERT INTO derived (tbl, id, seq, at, live, topic, link, value) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (tbl, id) DO UPDATE SET seq = excluded.seq, at = excluded.at, live = excluded.live,
		topic = excluded.topic, link = excluded.link, value = excluded.value`,
	deleteRow:         `DELETE FROM derived WHERE tbl = $1 AND id = $2`,
	rowByID:           selectRows + `id = $2`,
	rowsLive:          selectRows + `live = 1 ORDER BY at + 0, seq, id`,
	rowsLinked:        selectRows + `link <> '' AND link = $2 ORDER BY at + 0, seq, id`,
	rowsSince:         selectRows + `at >= $2 ORDER BY at, seq, id`,
	rowsOnTopicSince:  selectRows + `topic <> '' AND topic = $2 AND at >= $3 ORDER BY at, seq, id`,
	rowsBefore:        selectRows + `at < $2 ORDER BY at DESC, seq DESC, id DESC LIMIT $3`,
	rowsOnTopicBefore: selectRows + `topic <> '' AND topic = $2 AND at < $3 ORDER BY at DESC, seq DESC, id DESC LIMIT $4`,
}
