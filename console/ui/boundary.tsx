import { Component, type ReactNode, Suspense } from 'react'
import { messageOf } from '../format.js'
import { Button } from './controls.js'
import { Loading, Notice } from './states.js'

/** A part that cannot be shown, as after an upgrade of the server, leaves the rest usable. */
export class Boundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {}

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: messageOf(error) }
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
    return (
      <Notice
        tone="bad"
        title="This could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {this.state.message}
      </Notice>
    )
  }
}
