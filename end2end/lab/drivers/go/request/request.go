// Joins a program that pooltune generated, and gives its requests a length and several queries.
package main

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/http"
	"time"

	"../clock"
	"../dial"
)

// serve pauses as the URL says before each of its queries, and once more after the last.
func serve(r *http.Request, query func() error) error {
	var queries int
	var before, after float64
	if _, err := fmt.Sscanf(r.URL.RawQuery, "queries=%d&before=%g&after=%g", &queries, &before, &after); err != nil {
		return err
	}
	for ; queries > 0; queries-- {
		time.Sleep(clock.Seconds(before))
		if err := query(); err != nil {
			return err
		}
	}
	time.Sleep(clock.Seconds(after))
	return nil
}

// openPadded stands in for sql.OpenDB where the time to connect matters.
func openPadded(connector driver.Connector) *sql.DB {
	return dial.Padded(connector, func() {})
}
