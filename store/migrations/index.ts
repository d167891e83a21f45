import runs from './001-runs.js'
import operations from './002-operations.js'
import evalsLessonsStats from './003-evals-lessons-stats.js'
import runLog from './004-run-log.js'
import effects from './005-effects.js'
import owners from './006-owners.js'
import workQueue from './007-work-queue.js'
import sessions from './008-sessions.js'
import inbox from './009-inbox.js'
import channels from './010-channels.js'
import outages from './011-outages.js'
import queuedCalls from './012-queued-calls.js'
import workers from './013-workers.js'
import streamedText from './014-streamed-text.js'
import sweep from './015-sweep.js'
import ruleFacts from './016-rule-facts.js'
import triggersAndForms from './017-triggers-and-forms.js'
import chat from './018-chat.js'
import fileUses from './019-file-uses.js'
import runSearch from './020-run-search.js'
import modelCalls from './021-model-calls.js'
import graphRevisions from './022-graph-revisions.js'
import browser from './023-browser.js'
import requestKeys from './024-request-keys.js'

/** Applied in this order. A released migration never changes: add another. */
export const MIGRATIONS: string[] = [
  runs,
  operations,
  evalsLessonsStats,
  runLog,
  effects,
  owners,
  workQueue,
  sessions,
  inbox,
  channels,
  outages,
  queuedCalls,
  workers,
  streamedText,
  sweep,
  ruleFacts,
  triggersAndForms,
  chat,
  fileUses,
  runSearch,
  modelCalls,
  graphRevisions,
  browser,
  requestKeys,
]
