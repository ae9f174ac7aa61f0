#!/bin/sh
# Installs what off-screen rendering, Qt and the DICOM tests need on Linux, or names it where we may not.
[ "$(uname -s)" = Linux ] || exit 0

packages="libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libxkbcommon0 libdbus-1-3 libfontconfig1 libglib2.0-0 fonts-dejavu-core dicom3tools dcmtk"
known=$(PATH="$PATH:/sbin" ldconfig -p)
missing=
for library in libEGL.so.1 libEGL_mesa.so.0 libGL.so.1 libxkbcommon.so.0 libdbus-1.so.3 libfontconfig.so.1 libglib-2.0.so.0; do
    case "$known" in *"$library"*) ;; *) missing=yes ;; esac
done
for program in dciodvfy dcmcjpeg; do
    command -v "$program" >/dev/null || missing=yes
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo -n"
# shellcheck disable=SC2086
{ $as_root apt-get update && $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y $packages; } >/dev/null 2>&1 ||
    echo "The panel and DICOM tests need these Debian packages, or your system's equivalents: $packages"
