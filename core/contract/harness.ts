import type { Risk } from '../gate/risk.js'
import type { BrowserConfig } from './browser.js'
import type { Undo } from './tool.js'

// Durations are text, such as `30s`. The loader makes relative paths absolute, from the config file's folder.

type McpServerOptions = {
  /**
   * By the server's own tool name or a glob, such as `{ 'read_*': 'read' }`. A name beats a glob, and among globs the
   * highest risk wins. Tools that match nothing are `irreversible`, whatever the server says of them.
   */
  risk?: Record<string, Risk>
  /** Names or globs of the tools that are safe to call again when a call's outcome is unknown. Default: none. */
  idempotent?: string[]
  /** By the server's own tool name: the call that takes it back. Its `tool` is a full name, such as `crm.delete`. */
  undo?: Record<string, Undo>
  /** For one call. Default `60s`. */
  timeout?: string
  /** For starting the server or connecting to it, and for listing its tools. Default `30s`. */
  connectTimeout?: string
}

/** A program that Belay starts, outside the sandbox, and talks to over stdio. */
export type McpStdioServerConfig = McpServerOptions & {
  command: string
  args?: string[]
  /** Of the worker's environment the server inherits only HOME, LOGNAME, PATH, SHELL, TERM and USER. */
  env?: Record<string, string>
  /** Default: the worker's working folder. */
  cwd?: string
}

/** A Streamable HTTP endpoint. */
export type McpHttpServerConfig = McpServerOptions & { url: string; headers?: Record<string, string> }

export type McpServerConfig = McpStdioServerConfig | McpHttpServerConfig

export type SandboxConfig = {
  /** The programs that a command may start with: names on the worker's PATH, or absolute paths. */
  commands: string[]
  /** Default `bubblewrap`. With `none`, commands have the worker's own access to files and the network. */
  isolation?: 'bubblewrap' | 'none'
  /** For one command. Default `2m`. */
  timeout?: string
  /** For a command's processes together. Default 2048. */
  maxMemoryMb?: number
  /** How much of stdout, and of stderr, is kept: the start and the end. Default 32768. */
  maxOutputBytes?: number
  /** Host folders that commands may read besides the system's and the programs' own, such as a toolchain. */
  readOnlyPaths?: string[]
  /** Commands see these, PATH, HOME, TMPDIR and LANG, and nothing of the worker's environment. */
  env?: Record<string, string>
}

export type WorkspacesConfig = {
  /**
   * What a graph's `workspace.repo` may be: paths, URLs, or globs of either, such as `https://git.example.com/team/*`.
   * Default: none.
   */
  repos?: string[]
  /** The most that one workspace may hold, beyond its base commit. Default 512. */
  maxSizeMb?: number
  /** How long a worker keeps a folder that nothing uses. It is restored when next needed. Default `1h`. */
  idleTimeout?: string
}

export type FetchConfig = {
  /** `example.com` or `*.example.com`, on ports 80 and 443; `example.com:8443` for another port; `*` for any host. */
  hosts: string[]
  /** Addresses or CIDR ranges outside the public internet that those hosts may resolve to. Default: none. */
  privateAddresses?: string[]
  /** For a whole request, redirects included. Default `30s`. */
  timeout?: string
  /** Longer text is cut, and a larger file is refused. Default 1 MiB for text, and 32 MiB for a file. */
  maxBytes?: number
}

export type SqlDatabaseConfig = {
  /** A Postgres URL. Its role should be able to read only what agents may see. */
  url: string
  /** Tells the model what the database holds. */
  description?: string
  /** For one statement. Default `15s`. */
  timeout?: string
  /** Default 200. */
  maxRows?: number
}

export type RedactionConfig = {
  /** Values that never reach a model, besides the keys and passwords found elsewhere in the config. */
  secrets?: string[]
  /** More kinds of personal data, as regular expressions by the name that their placeholders carry. */
  patterns?: Record<string, string | RegExp>
}

/** The config file's sections on what agents may reach. A tool that needs a section exists only with it. */
export type HarnessConfig = {
  /** By server name: letters, digits, `_` and `-`. Its tools are named `server.tool`. */
  mcp?: Record<string, McpServerConfig>
  sandbox?: SandboxConfig
  workspaces?: WorkspacesConfig
  fetch?: FetchConfig
  browser?: BrowserConfig
  /** By database name. */
  sql?: Record<string, SqlDatabaseConfig>
  /** Folders that hold a `SKILL.md`, or whose subfolders do. */
  skills?: string[]
  redaction?: RedactionConfig
}
