package ledger

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ordergate/internal/redact"
)

// Key is how a row is found. Only ID is needed; each other field opens one more way to look the row up.
type Key struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at,omitzero"`    // for Since and Newest
	Live  bool      `json:"live,omitzero"`  // for Live
	Topic string    `json:"topic,omitzero"` // narrows Since and Newest
	Link  string    `json:"link,omitzero"`  // for Linked
}

// longestKey keeps two parts of a key well inside one entry of a PostgreSQL index.
const longestKey = 512

// keyText turns any text into a key that both databases take. PostgreSQL refuses NUL, bad UTF-8 and long keys.
func keyText(text string) string {
	text = redact.Text(text)
	if len(text) <= longestKey && utf8.ValidString(text) && !strings.ContainsRune(text, 0) {
		return text
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

// Row is one change to a derived table, as a record holds it. A row with no Value is deleted.
type Row struct {
	Table string `json:"table"`
	Key
	Value jsontext.Value `json:"value,omitzero"`
}

// apply is the only way in which a derived table changes.
func (v *View) apply(seq int64, r Row) (err error) {
	if r.Value == nil {
		err = v.exec(deleteRow, r.Table, r.ID)
	} else {
		s := r.stored(seq)
		err = v.exec(putRow, s.values()...)
	}
	if err == nil {
		v.revise(r)
	}
	return err
}

// storedRow is a row of the derived table as the database has it.
type storedRow struct {
	table, id          string
	seq, at, live      int64
	topic, link, value string
}

func (r Row) stored(seq int64) storedRow {
	s := storedRow{r.Table, r.ID, seq, r.At.UnixMicro(), 0, r.Topic, r.Link, string(r.Value)}
	if r.Live {
		s.live = 1
	}
	return s
}

func (s *storedRow) values() []any {
	return []any{s.table, s.id, s.seq, s.at, s.live, s.topic, s.link, s.value}
}

func (v *View) eachRow(visit func(storedRow) error) error {
	var s storedRow
	return v.scan([]any{&s.table, &s.id, &s.seq, &s.at, &s.live, &s.topic, &s.link, &s.value}, func() error { return visit(s) }, everyRow)
}

// Table is a derived table of values of one type. Its name and T's JSON are part of the stored format.
type Table[T any] struct {
	Name string
	Key  func(T) Key
	Memo *Memo[T] // optional
}

// Put stores a value. The transaction sees it at once, and must go on to Append the record that explains it.
func (t Table[T]) Put(tx *Tx, value T) error {
	encoded, err := encode(value)
	if err != nil {
		return err
	}
	return t.put(tx, t.Key(value), encoded)
}

// PutChanged is Put unless the value is there already, so that hearing the same thing again adds nothing to the journal.
func (t Table[T]) PutChanged(tx *Tx, value T) error {
	encoded, err := encode(value)
	if err != nil {
		return err
	}
	key := t.Key(value)
	stored, err := tx.recall(lookup{table: t.Name, id: keyText(key.ID)})
	if err != nil || len(stored) == 1 && bytes.Equal(stored[0], encoded) {
		return err
	}
	return t.put(tx, key, encoded)
}

func (t Table[T]) put(tx *Tx, key Key, encoded jsontext.Value) error {
	key.ID, key.Topic, key.Link = keyText(key.ID), keyText(key.Topic), keyText(key.Link)
	return tx.change(Row{t.Name, key, encoded})
}

// Delete removes a row, as Put stores one.
func (t Table[T]) Delete(tx *Tx, id string) error {
	return tx.change(Row{Table: t.Name, Key: Key{ID: keyText(id)}})
}

func (tx *Tx) change(r Row) error {
	tx.rows = slices.DeleteFunc(tx.rows, func(old Row) bool { return old.Table == r.Table && old.ID == r.ID })
	tx.rows = append(tx.rows, r)
	return tx.apply(tx.Size+1, r)
}

// Get returns the value with that id, and whether there is one.
func (t Table[T]) Get(v *View, id string) (value T, found bool, err error) {
	values, err := t.recall(v, lookup{table: t.Name, id: keyText(id)})
	if err != nil || len(values) == 0 {
		return value, false, err
	}
	return values[0], true, nil
}

// Live returns the values marked live, oldest first.
func (t Table[T]) Live(v *View) ([]T, error) { return t.recall(v, lookup{table: t.Name, live: true}) }

// Linked returns the values with that link, oldest first.
func (t Table[T]) Linked(v *View, link string) ([]T, error) {
	return t.query(v, rowsLinked, t.Name, keyText(link))
}

// Since returns the values dated from a time on, oldest first. An empty topic means any.
func (t Table[T]) Since(v *View, topic string, from time.Time) ([]T, error) {
	if topic == "" {
		return t.query(v, rowsSince, t.Name, from.UnixMicro())
	}
	return t.query(v, rowsOnTopicSince, t.Name, keyText(topic), from.UnixMicro())
}

// Newest returns up to limit values dated before a time, newest first. An empty topic or a zero time means any.
func (t Table[T]) Newest(v *View, topic string, before time.Time, limit int) ([]T, error) {
	micros := int64(math.MaxInt64)
	if !before.IsZero() {
		micros = before.UnixMicro()
	}
	if topic == "" {
		return t.query(v, rowsBefore, t.Name, micros, limit)
	}
	return t.query(v, rowsOnTopicBefore, t.Name, keyText(topic), micros, limit)
}

func (t Table[T]) query(v *View, s statement, args ...any) (values []T, err error) {
	err = v.each(func(encoded []byte) error {
		value, err := t.decode(encoded)
		if err == nil {
			values = append(values, value)
		}
		return err
	}, s, args...)
	return values, err
}

func (t Table[T]) recall(v *View, l lookup) (values []T, _ error) {
	stored, err := v.recall(l)
	if err != nil {
		return nil, err
	}
	values = slices.Grow(values, len(stored))
	for _, encoded := range stored {
		value, err := t.decode(encoded)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (t Table[T]) decode(encoded []byte) (T, error) {
	value, err := t.Memo.decode(encoded, parseRow[T])
	if err != nil {
		return value, fmt.Errorf("the ledger is damaged: a row of %s: %w", t.Name, err)
	}
	return value, nil
}

func parseRow[T any](encoded []byte) (value T, err error) {
	err = json.Unmarshal(encoded, &value)
	return value, err
}
