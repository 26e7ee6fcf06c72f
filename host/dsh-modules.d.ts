// Packages that DSH supplies at run time and publishes no current types for.

declare module '@deepseek-ai/dsh-home-paths' {
  export function dshHomePath(...segments: string[]): string
  export function expandHomePath(path: string): string
}

declare module '@deepseek-ai/dsh-tools' {
  export function defineTool(definition: object): object
}
