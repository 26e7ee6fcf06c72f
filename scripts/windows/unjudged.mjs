/**
 * Tests that only a real Windows can judge, each with what Wine lacks.
 * @type {Record<'rust' | 'node', Record<string, string>>}
 */
export const UNJUDGED = {
  rust: {
    links_come_back_as_links_of_the_same_kind: 'Wine makes no symbolic links',
    a_junction_is_never_followed: 'Wine makes no junctions',
  },
  node: {},
}
