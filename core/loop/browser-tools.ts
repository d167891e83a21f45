export const BROWSER_OPEN = 'browser_open'
export const BROWSER_SUBMIT = 'browser_submit'

/** Each works on the page that the one before it left. */
export const BROWSER_TOOLS = [
  BROWSER_OPEN,
  'browser_read',
  'browser_click',
  'browser_fill',
  'browser_select',
  'browser_upload',
  'browser_download',
  'browser_screenshot',
  BROWSER_SUBMIT,
]
