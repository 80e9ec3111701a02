package results

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// Append adds the table to a file of results, as one line of JSON.
func (t Table) Append(file io.Writer) error { return json.NewEncoder(file).Encode(t) }

// Read returns the tables in a file of results. One that was measured again,
// with the same contenders, takes the place of the earlier one.
func Read(file io.Reader) ([]Table, error) {
	var tables []Table
	for decoder := json.NewDecoder(file); ; {
		var t Table
		switch err := decoder.Decode(&t); {
		case errors.Is(err, io.EOF):
			return tables, nil
		case err != nil:
			return nil, err
		case slices.ContainsFunc(t.Rows, func(r Row) bool { return len(r.Samples) == 0 }):
			return nil, errors.New(t.Heading() + ": a row has no samples")
		}
		if i := slices.IndexFunc(tables, t.repeats); i >= 0 {
			tables[i] = t
		} else {
			tables = append(tables, t)
		}
	}
}

func (t Table) repeats(earlier Table) bool {
	return t.Heading() == earlier.Heading() && slices.EqualFunc(t.Rows, earlier.Rows, func(a, b Row) bool { return a.Name == b.Name })
}
