/**
 * Tests that only a real Windows can judge, each with what Wine lacks.
 * @type {Record<'rust' | 'node', Record<string, string>>}
 */
export const UNJUDGED = {
  rust: {
    links_come_back_as_links_of_the_same_kind: 'Wine makes no symbolic links',
    a_junction_is_never_followed: 'Wine makes no junctions',
  },
  node: {
    'round trip: a read-only file': 'under Wine, Node cannot delete a read-only file',
    'a rename of case alone is one row': 'Wine ignores such a rename',
  },
}
