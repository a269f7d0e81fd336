package ledger

import "sync"

// memoSize is above the 200 open orders that Binance allows on a symbol, and a busy day's fills.
const memoSize = 512

// Memo spares a table the decoding of rows that are read again and again, as live orders and the day's fills are.
// It is keyed by a row's stored bytes, so every transaction still asks the database and none can be stale.
type Memo[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

// NewMemo is for a type whose slices no reader changes, since they are shared.
func NewMemo[T any]() *Memo[T] { return &Memo[T]{values: map[string]T{}} }

// decode calls parse unless it has already taken these bytes. A nil Memo keeps nothing.
func (m *Memo[T]) decode(encoded []byte, parse func([]byte) (T, error)) (T, error) {
	if m == nil {
		return parse(encoded)
	}
	m.mu.Lock()
	value, ok := m.values[string(encoded)]
	m.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := parse(encoded)
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Dropping one at random still spares some decoding when more rows than fit are read in turn.
	for old := range m.values {
		if len(m.values) < memoSize {
			break
		}
		delete(m.values, old)
	}
	m.values[string(encoded)] = value
	return value, nil
}
