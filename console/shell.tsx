import {
  Activity,
  FlaskConical,
  Inbox,
  Keyboard,
  Lightbulb,
  LogOut,
  type LucideIcon,
  Monitor,
  Moon,
  ShieldCheck,
  Sun,
  Webhook,
  Workflow,
} from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import useSWR from 'swr'
import { usePending } from './approvals/pending.js'
import logo from './logo.svg'
import { Pages } from './pages.js'
import { href, useRoute } from './router.js'
import { useScrollRestoration } from './scroll-restoration.js'
import { isConfined, type Session, useSession } from './session.js'
import { ShortcutHelp, useShortcuts } from './shortcuts.js'
import { applyTheme, savedTheme, THEMES } from './theme.js'
import type { Identity } from './types.js'
import { Boundary } from './ui/boundary.js'
import { IconButton } from './ui/controls.js'
import { Notice } from './ui/states.js'

type Section = { name: string; label: string; icon: LucideIcon; shown(may: Session['may'], me: Identity): boolean }

const SECTIONS: Section[] = [
  { name: 'approvals', label: 'Approvals', icon: Inbox, shown: (may) => may('read') || may('approve') },
  { name: 'runs', label: 'Runs', icon: Activity, shown: (may) => may('read') },
  { name: 'graphs', label: 'Graphs', icon: Workflow, shown: () => true },
  { name: 'evals', label: 'Evals', icon: FlaskConical, shown: (may) => may('read') || may('admin') },
  { name: 'lessons', label: 'Lessons', icon: Lightbulb, shown: (may) => may('read') || may('approve') || may('admin') },
  {
    name: 'triggers',
    label: 'Triggers',
    icon: Webhook,
    shown: (may, me) => (may('read') || may('admin')) && !isConfined(me),
  },
  { name: 'rules', label: 'Rules', icon: ShieldCheck, shown: (may) => may('read') },
]
const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon }

function nameOf({ name, user, displayName }: Identity): string {
  return displayName ?? user ?? name
}

function describe(me: Identity): string {
  const { user, tenant, roles } = me
  const lines = [nameOf(me), user && `Id: ${user}`, tenant && `Tenant: ${tenant}`, `Roles: ${roles.join(', ')}`]
  return lines.filter(Boolean).join('\n')
}

function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(savedTheme)
  const change = (): void => {
    const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? 'system'
    applyTheme(next)
    setTheme(next)
  }
  return <IconButton icon={THEME_ICONS[theme]} label={`Theme: ${theme}`} onClick={change} />
}

const HEALTH_CHECK_MS = 10_000
const SERVICE_NAMES: Record<string, string> = { postgres: 'Postgres', temporal: 'Temporal', worker: 'the worker' }

/** Says why nothing moves, which a run that stays queued cannot. */
function ServerHealth(): ReactNode {
  const { client } = useSession()
  const { data, error } = useSWR('readiness', () => client.readiness(), { refreshInterval: HEALTH_CHECK_MS })
  if (error) {
    return (
      <Notice tone="warning" title="The server is not answering">
        What you see may be out of date. The console keeps trying.
      </Notice>
    )
  }
  if (data === undefined || data.status === 'ready') return null
  return (
    <Notice
      tone="warning"
      title={`Runs cannot move on without ${data.down.map((name) => SERVICE_NAMES[name] ?? name).join(' and ')}`}
    >
      {data.down.map((name) => data.checks[name]).join('; ')}
    </Notice>
  )
}

export function Shell({ signOut, notice }: { signOut?(): void; notice: ReactNode }): ReactNode {
  const { me, may } = useSession()
  const { parts, query } = useRoute()
  const sections = SECTIONS.filter(({ shown }) => shown(may, me))
  const [section = sections[0]?.name ?? 'graphs', id] = parts
  const pending = usePending()
  const [helping, setHelping] = useState(false)
  useShortcuts(setHelping)

  const main = useRef<HTMLElement>(null)
  const page = `${section}/${id ?? ''}`
  useScrollRestoration(main)

  return (
    <div className="shell">
      <button type="button" className="button skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <header className="sidebar">
        <a className="brand" href="#/">
          <img src={logo} alt="" width={26} height={26} /> Belay
        </a>
        <nav aria-label="Sections">
          {sections.map(({ name, label, icon: Icon }) => (
            <a key={name} href={href([name])} aria-current={name === section ? 'page' : undefined}>
              <Icon size={17} /> {label}
              {name === 'approvals' && pending && <span className="counter">{pending}</span>}
            </a>
          ))}
        </nav>
        <div className="account">
          <span className="clip muted" title={describe(me)}>
            {nameOf(me)}
          </span>
          <span className="wide-only">
            <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setHelping(true)} />
          </span>
          <ThemeButton />
          {signOut && <IconButton icon={LogOut} label="Sign out" onClick={signOut} />}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {notice}
        <ServerHealth />
        <Boundary key={page}>
          <Pages section={section} id={id} query={query} />
        </Boundary>
      </main>
      {helping && <ShortcutHelp onClose={() => setHelping(false)} />}
    </div>
  )
}
