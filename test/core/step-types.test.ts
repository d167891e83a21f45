// The compiler cannot tell that the file format lacks a type which plans have.

import { expect, test } from 'vitest'
import { STEP_TYPES } from '../../core/engine/step-types.js'
import { compile, map } from './compile-support.js'

const isRefused = (node, path) => compile({ node }).errors?.some((error) => error.path === path) ?? false

test("each type can be written as a node, and all but a router as a map's body", () => {
  const types = [...STEP_TYPES, 'unheard_of']
  expect(types.filter((type) => isRefused({ type }, 'nodes.node.type'))).toEqual(['unheard_of'])
  expect(types.filter((type) => isRefused(map({ type }), 'nodes.node.node.type'))).toEqual(['router', 'unheard_of'])
})
