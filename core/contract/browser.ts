/** What one sign-in form is sent. The names are those of the fields in its request. */
export type BrowserCredential = {
  /** Where the form posts to. `*` after the host stands for any characters. */
  url: string
  /** Values that pages may show, such as the user's name. */
  fields?: Record<string, string>
  /** Values that no page gets, such as the password. Each needs 8 characters or more. */
  secrets: Record<string, string>
  /** The only tenants whose runs may use it. Default: any run. */
  tenants?: string[]
  /** The only graphs whose runs may use it. Default: any graph. */
  graphs?: string[]
}

export type BrowserConfig = {
  /** As for `fetch`. They hold for every request of a page. */
  hosts: string[]
  /** Addresses or CIDR ranges outside the public internet that those hosts may resolve to. Default: none. */
  privateAddresses?: string[]
  /** By the name that agents and graphs use. */
  credentials?: Record<string, BrowserCredential>
  /** URLs that only read, with `*` for any characters. They are for GET, unless a method comes first: `POST https://…`. */
  reads?: string[]
  /** URLs that change something even by GET. `*` holds back all that `reads` does not list. */
  changes?: string[]
  /** A path, or a name on the PATH. Default: `chromium`, `chromium-browser` or `google-chrome`. */
  chromium?: string
  /** `false` turns Chromium's own sandbox off. It is always off for root. */
  sandbox?: boolean
  /** The longest that a call may ask to wait for a page. Default `60s`. */
  maxWait?: string
  /** How many Chromiums a worker keeps open. Default 8. */
  maxSessions?: number
  /** How long a worker keeps one that nothing uses. Its session is rebuilt when next needed. Default `5m`. */
  idleTimeout?: string
}
