package ledger

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/driver"
)

func TestLookupsUseTheirIndexes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a ?#% dir", "ledger.db")
	l := Open(path, time.Now)
	defer l.Close()
	if _, err := l.connected(t.Context()); err != nil {
		t.Fatal(err)
	}
	db, err := driver.Open(sqliteURI(path))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for s, index := range map[statement]string{
		rowsLive: "derived_live", rowsLinked: "derived_by_link", rowsSince: "derived_by_time", rowsBefore: "derived_by_time",
		rowsOnTopicSince: "derived_by_topic", rowsOnTopicBefore: "derived_by_topic",
	} {
		var id, parent, unused int
		var plan string
		args := []any{1, 2, 3, 4}[:strings.Count(statements[s], "$")]
		if err := db.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+statements[s], args...).Scan(&id, &parent, &unused, &plan); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(plan, index) {
			t.Errorf("%s\nruns as %s", statements[s], plan)
		}
	}
}
