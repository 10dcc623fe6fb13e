// Replays a schedule through the pool named by the argument.

import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { knexPool, type Pool, sequelizePool } from "./orms.js";

const events: string[] = [];
let start = performance.now();

const setting = (name: string): number => Number(process.env[name]);
const now = (): number => (performance.now() - start) / 1e3;

/** Node's timers count whole milliseconds, so this is as often early as late. */
async function sleepUntil(moment: number): Promise<void> {
  const milliseconds = Math.round((moment - now()) * 1e3);
  if (milliseconds > 0) await setTimeout(milliseconds);
}

type Connected = (error: Error | null) => void;

/** Knex takes a promise, and the others give a callback. */
function connectPadded(this: pg.Client, connected?: Connected): Promise<void> | void {
  if (!connected) return promisify<void>(connectPadded).call(this);
  const done = now() + setting("CONNECT_TIME");
  realConnect.call(this, async (error: Error | null) => {
    await sleepUntil(done);
    events.push(`dial ${now()}`);
    connected(error);
  });
}

const realConnect: (connected: Connected) => void = pg.Client.prototype.connect;
Object.assign(pg.Client.prototype, { connect: connectPadded });

async function nodePgPool(): Promise<Pool> {
  const pool = new pg.Pool({
    host: "127.0.0.1",
    port: setting("DATABASE_PORT"),
    user: "postgres",
    max: setting("MAX_OPEN"),
    min: setting("MIN_IDLE"),
    idleTimeoutMillis: setting("MAX_IDLE_TIME") * 1e3,
    maxLifetimeSeconds: setting("MAX_LIFETIME"),
    connectionTimeoutMillis: setting("ACQUIRE_TIMEOUT") * 1e3,
  });
  return {
    acquire: () => pool.connect(),
    release: (client: pg.PoolClient) => client.release(),
    isTimeout: (error) => error.message.includes("timeout"),
    end: () => pool.end(),
  };
}

const pools = { "node-pg": nodePgPool, knex: knexPool, sequelize: sequelizePool };
const pool = await pools[process.argv[2] as keyof typeof pools]();

async function borrow(index: number, hold: number): Promise<void> {
  const asked = now();
  const client = await pool.acquire().catch((error: Error) => {
    if (!pool.isTimeout(error)) throw error;
    events.push(`timeout ${index} ${asked} ${now()}`);
  });
  if (!client) return;
  const got = now();
  await client.query("SELECT 1");
  const answered = now();
  await sleepUntil(got + hold);
  events.push(`served ${index} ${asked} ${got} ${answered} ${now()}`);
  pool.release(client);
}

const schedule = (await text(process.stdin)).trim().split("\n");
const borrows: Promise<void>[] = [];
events.length = 0;
start = performance.now();
for (const [index, line] of schedule.entries()) {
  const [arrival, hold] = line.split(" ");
  await sleepUntil(Number(arrival));
  borrows.push(borrow(index, Number(hold)));
}
await Promise.all(borrows);
await pool.end();
console.log(events.join("\n"));
