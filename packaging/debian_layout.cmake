# Under /usr, Debian's zsh looks for completions in another folder than it does under any other prefix.
set(zsh ${CPACK_TEMPORARY_DIRECTORY}/usr/share/zsh)
file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
