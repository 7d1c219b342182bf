// What the routes of doc/http-api.md answer. Only the type checker reads this file.

type Instant = string | null;
type Figure = number | null;
type Text = string | null;

export type Query = Record<string, string | number | null | undefined>;
export type Fault = { cause: string; place?: Text; hint?: Text; file?: Text };
export type Session = {
  user: string;
  is_admin: boolean;
  zone: string;
  version: string;
  now: string;
};
export type TableName = { database: string; name: string };
export type StreamName = { kind: string; database: Text; name: string };

export type Progress = {
  phase: Text;
  file: Text;
  read_rows: Figure;
  bytes: Figure;
  total_bytes: Figure;
  idle_seconds: Figure;
  waits_for: Text;
};

export type Load = {
  id: number;
  label: string;
  database: string;
  table: Text;
  kind: string;
  user: Text;
  state: string;
  word: string;
  job: Text;
  created_at: Instant;
  started_at: Instant;
  ended_at: Instant;
  loaded_rows: Figure;
  filtered_rows: Figure;
  unselected_rows: Figure;
  altered_values: Figure;
  files: Figure;
  bytes: Figure;
  error: Text;
  progress: Progress | null;
};

export type LoadFile = {
  file: string;
  table: Text;
  bytes: Figure;
  read_rows: Figure;
  loaded_rows: Figure;
  filtered_rows: Figure;
  unselected_rows: Figure;
  has_failed: boolean;
};

export type Alteration = {
  table: Text;
  column: string;
  count: number;
  file: Text;
  line: Figure;
  value: Text;
  reason: string;
};

export type LoadDetail = Load & {
  statement: Text;
  run: Figure;
  comment: Text;
  failure: Fault | null;
  warnings: string[];
  file_list: LoadFile[];
  altered: Alteration[];
  attempts: Load[];
  can: { cancel: boolean; read_rejects: boolean; replay: boolean };
};

export type LoadList = {
  loads: Load[];
  total: number;
  total_is_exact: boolean;
  older: Figure;
  newer: Figure;
};

export type RejectPart = {
  clause: Figure;
  source: Text;
  rows: number;
  file_name: string;
  is_replayed: boolean;
};

export type Rejects = {
  kept: number;
  filtered_rows: number;
  causes: { rows: number; column: Text; reason: string; place: Text; record: Text }[];
  rows: { file: Text; line: Figure; column: Text; value: Text; reason: string; record: Text }[];
  parts: RejectPart[];
  has_more_parts: boolean;
  replay_refusal: Text;
  replays: Load[];
};

export type Run = {
  id: number;
  due_at: Instant;
  started_at: Instant;
  ended_at: Instant;
  state: string;
  word: string;
  label: Text;
  step: Figure;
  steps: Figure;
  error: Text;
  next_try_at: Instant;
  loaded_rows: Figure;
  filtered_rows: Figure;
  can: { cancel: boolean; retry: boolean };
};

export type RunDetail = Run & { job: string; loads: (Load & { step: Figure })[] };

export type Job = {
  name: string;
  owner: Text;
  comment: Text;
  schedule: string;
  parents: string[];
  followers: string[];
  awaits: string[];
  tables: TableName[];
  state: string;
  word: string;
  next_run_at: Instant;
  late_seconds: Figure;
  last_success_at: Instant;
  failures_in_a_row: number;
  last_run: Run | null;
  recent: string[];
  can: { run: boolean; pause: boolean; resume: boolean };
};

export type Step = { number: number; kind: string; database: Text; table: Text; sql: string };
export type GraphNode = { name: string; parents: string[]; word: string };
export type JobDetail = Job & { definition: Text; steps: Step[]; runs: Run[]; graph: GraphNode[] };

export type Stream = StreamName & {
  owner: Text;
  source: Text;
  tables: TableName[];
  state: string;
  word: string;
  reason: Text;
  resumes_at: Instant;
  activity: Text;
  position: Text;
  end_position: Text;
  lag_seconds: Figure;
  lag_bytes: Figure;
  lag_messages: Figure;
  retained_log_bytes: Figure;
  loaded_rows: Figure;
  filtered_rows: Figure;
  last_success_at: Instant;
  partitions: { partition: number; offset: Figure; end: Figure; lag: Figure }[];
  can: { pause: boolean; resume: boolean };
};

export type StreamDetail = Stream & { definition: Text; loads: Load[] };
export type Table = TableName & { last_loaded_at: Instant; last_load: Load | null };
export type TableDetail = Table & {
  jobs: string[];
  streams: StreamName[];
  loads: Load[];
  is_limited: boolean;
};

export type Bucket = {
  start: string;
  label: string;
  loads: number;
  failed_loads: number;
  loaded_rows: number;
  filtered_rows: number;
};

export type Problem = {
  kind: string;
  title: string;
  cause: Text;
  hint: Text;
  at: Instant;
  count: Figure;
  load_id: Figure;
  job: Text;
  stream: StreamName | null;
};

export type Overview = {
  problems: Problem[];
  problem_count: number;
  problem_count_is_exact: boolean;
  is_limited: boolean;
  running: Load[];
  queued: Load[];
  recent: Load[];
};
