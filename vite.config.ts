import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vite'

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

export default defineConfig({
  root: path('console'),
  // Relative, so that the console also works below a proxy's path.
  base: './',
  logLevel: 'warn',
  build: {
    outDir: path('dist/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The first chunk has React and the pages, in about 600 kB. The editor and the drawings load when they are opened.
    chunkSizeWarningLimit: 700,
    license: { fileName: 'licenses.md' },
    // Libraries mark their modules with "use client", which means nothing without a server renderer.
    rolldownOptions: { onLog: (level, log, handle) => log.code === 'MODULE_LEVEL_DIRECTIVE' || handle(level, log) },
  },
})
