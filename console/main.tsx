import '@fontsource-variable/inter/wght.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { App } from './app.js'
import './styles/base.css'
import './styles/shell.css'
import './styles/controls.css'
import './styles/content.css'
import './styles/files.css'
import './styles/forms.css'
import './styles/inbox.css'
import './styles/runs.css'
import './styles/run-list.css'
import './styles/effects.css'
import './styles/charts.css'
import './styles/versions.css'
import { applyTheme } from './theme.js'
import { installClickGuard } from './ui/click-guard.js'

applyTheme()
installClickGuard()
const root = document.getElementById('root')
if (root === null) throw new Error('The page has no #root')
createRoot(root).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
