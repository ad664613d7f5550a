// The rules are those of package shell.

/**
 * Returns a POSIX command line as the shells of the reader's computer take it.
 * @param {string} line
 * @returns {string}
 */
function forReader(line) {
  if (!navigator.userAgent.includes('Windows')) return line;
  return line.replace(/(?:'[^']*'|\\.|[^\s'\\])+/g, word => windowsWord(word.replace(/'([^']*)'|\\(.)/g, '$1$2')));
}

/**
 * @param {string} text
 * @returns {string}
 */
function windowsWord(text) {
  if (/^(?:--|[\w+=:./])[\w+=:./@-]*$|^-\w*$/.test(text)) return text;
  if (/["$`“”„]/.test(text)) return `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;
  return `"${text.replace(/\\+$/, '$&$&')}"`;
}
