# CPack runs this on the staged files, to put them as Debian expects them.

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
execute_process(COMMAND gzip -9n ${share}/man/man1/dayferry.1 COMMAND_ERROR_IS_FATAL ANY)
# Debian's zsh reads site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(CREATE_LINK docs/licences.md ${share}/doc/dayferry/copyright SYMBOLIC)
