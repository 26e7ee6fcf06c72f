/** Other conflicts can only be kept. @param {import('../host/wire.js').PreviewFile} file */
export const canOverwrite = ({ reason = '' }) => !['cannot-store', 'in-use', 'mounted'].includes(reason)
