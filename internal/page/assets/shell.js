// The rules are those of package shell.

/**
 * Returns a POSIX command line as the shells of the reader's computer take it.
 * @param {string} line
 * @returns {string}
 */
function forReader(line) {
  if (!navigator.userAgent.includes('Windows')) return line;
  const plain = /^(?:--|[\w+=:./])[\w+=:./@-]*$|^-\w*$/;
  return line.replace(/(?:'[^']*'|\\.|[^\s'\\])+/g, word => plain.test(word) ? word : windowsWord(word.replace(/'([^']*)'|\\(.)/g, '$1$2')));
}

/**
 * @param {string} text
 * @returns {string}
 */
function windowsWord(text) {
  if (/["$`“”„]/.test(text)) return `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return `"${text.replace(/\\+$/, '$&$&')}"`;
}
