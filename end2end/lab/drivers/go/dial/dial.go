// Package dial opens real connections that take as long as they would across a network.
package dial

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"log"
	"time"

	"github.com/lib/pq"

	"../clock"
	"../env"
)

type padded struct {
	driver.Connector
	connectTime time.Duration
	opened      func()
}

func (p padded) Connect(context.Context) (driver.Conn, error) {
	done := time.Now().Add(p.connectTime)
	conn, err := p.Connector.Connect(context.Background())
	clock.SleepUntil(done)
	p.opened()
	return conn, err
}

// Pool is a pool for DATABASE_PORT whose dials take CONNECT_TIME. It calls opened after each.
func Pool(opened func()) *sql.DB {
	const source = "host=127.0.0.1 port=%d user=postgres password=postgres sslmode=disable"
	connector, err := pq.NewConnector(fmt.Sprintf(source, env.Count("DATABASE_PORT")))
	if err != nil {
		log.Fatal(err)
	}
	return Padded(connector, opened)
}

// Padded is such a pool for any driver.
func Padded(connector driver.Connector, opened func()) *sql.DB {
	return sql.OpenDB(padded{connector, env.Duration("CONNECT_TIME"), opened})
}
