import { readFileSync, writeFileSync } from 'node:fs'
import { API_PAGE, withApiReference } from './api-reference.js'

writeFileSync(API_PAGE, await withApiReference(readFileSync(API_PAGE, 'utf8')))
