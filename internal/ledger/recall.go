package ledger

import "bytes"

// recallSize is far above what one order asks for, and keeps a view that reads the whole ledger small.
const recallSize = 1024

// lookup names one row of a table, or all its live ones.
type lookup struct {
	table, id string
	live      bool
}

// recall returns the stored values that a lookup finds, which the caller must not change. The database is asked once:
// nothing can change a view but its own apply, which calls revise.
func (v *View) recall(l lookup) (values [][]byte, err error) {
	if values, ok := v.recalled[l]; ok {
		return values, nil
	}
	keep := func(value []byte) error {
		values = append(values, bytes.Clone(value))
		return nil
	}
	if l.live {
		err = v.each(keep, rowsLive, l.table)
	} else {
		err = v.each(keep, rowByID, l.table, l.id)
	}
	if err != nil {
		return nil, err
	}
	if v.recalled == nil || len(v.recalled) >= recallSize {
		v.recalled = map[lookup][][]byte{}
	}
	v.recalled[l] = values
	return values, nil
}

// revise keeps what has been recalled true once a row has been stored.
func (v *View) revise(r Row) {
	delete(v.recalled, lookup{table: r.Table, live: true})
	own := lookup{table: r.Table, id: r.ID}
	if _, ok := v.recalled[own]; ok && r.Value != nil {
		v.recalled[own] = [][]byte{r.Value}
	} else {
		delete(v.recalled, own)
	}
}
