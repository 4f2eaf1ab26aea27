# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The GStreamers, compilers and sysroot of tools/portability, fetched into $cache on first use.
# Each use_* function changes the environment, or the `wrapper` command, of the calling leg.
# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# The command, if any, that a leg's builds and tests run under.
wrapper=()

# make_conda_prefix FOLDER PACKAGE...
make_conda_prefix() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "This leg needs micromamba, mamba or conda, to install ${*:2} from conda-forge."
  "$conda" create -y -q -p "$1" --override-channels -c conda-forge "${@:2}"
}

# conda-forge has the good and bad plugins, and with them the CUDA library, for some versions only.
use_gstreamer() {
  local version=$1 name=gst${1/./} sets pins=()
  case $version in
    # The nearest GLib to JetPack 4's. With 2.66, a thread pool hangs in a forked test.
    1.14) version=1.14.5 sets=(base good) pins=(glib=2.58) ;;
    1.20) sets=(base) ;;
    1.22) sets=(base good) ;;
    1.24) sets=(base bad) ;;
    1.28) sets=(base good bad) ;;
  esac
  sets=("${sets[@]/#/gst-plugins-}")
  cached "$name" make_conda_prefix "gstreamer=$version" "${sets[@]/%/=$version}" "${pins[@]}"
  wrapper+=("$source_dir/tools/with-prefix" "$cache/$name")
}

use_gcc_7() {
  cached gcc7 make_conda_prefix gcc_linux-64=7 gxx_linux-64=7 sysroot_linux-64=2.28
  export CC=$cache/gcc7/bin/x86_64-conda-linux-gnu-gcc
  export CXX=$cache/gcc7/bin/x86_64-conda-linux-gnu-g++
}

make_oldest_meson() {
  make_conda_prefix "$1" python=3.6 pip numpy
  "$1/bin/python" -m pip install -q meson==0.53.2
}

use_oldest_meson() {
  cached meson053 make_oldest_meson
  PATH=$cache/meson053/bin:$PATH
}

# The first two for their NVRTC, the others for their ptxas.
fetch_cuda_compilers() {
  cached cuda10.2 make_conda_prefix cudatoolkit=10.2
  cached cuda11.3 make_conda_prefix cudatoolkit=11.3
  cached cuda12.6 make_conda_prefix cuda-nvcc-tools=12.6
  cached cuda13.0 make_conda_prefix cuda-nvcc-tools=13.0
}

make_deepstream() {
  make_venv "$1" --no-deps nvidia-deepstream-videodecode-cu13==9.0.2 'nvidia-cuda-runtime>=13,<14'
  # Without a GPU the libraries still do system memory and batch metadata, but want this name.
  mkdir "$1/no-driver"
  cc -shared -x c /dev/null -o "$1/no-driver/libcuda.so.1"
}

# NVIDIA's NVMM libraries for x86-64. They have a licence of their own: read it before you run this.
use_deepstream() {
  local folder=$cache/deepstream path
  cached deepstream make_deepstream
  path=$(find "$folder" \( -name libnvbufsurface.so -o -name libcudart.so.13 \) -printf '%h:')
  [[ $(/sbin/ldconfig -p) == *libcuda.so.1* ]] || path+=$folder/no-driver:
  export LD_LIBRARY_PATH=${path%:}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Covers nvcc and the toolkit's folder in a mount namespace, which no other process sees.
hide_cuda_toolkit() {
  # shellcheck disable=SC2016
  wrapper+=(unshare --map-root-user --mount bash -ec '
    for nvcc in $(type -ap nvcc); do mount --bind /dev/null "$nvcc"; done
    [[ ! -d /usr/local/cuda ]] || mount -t tmpfs none /usr/local/cuda
    exec "$@"' -)
}

# private_apt FOLDER ARGUMENT...: apt-get with lists of its own and nothing installed.
private_apt() {
  local options=(-qq -o "Dir::State=$1" -o "Dir::State::status=$1/status" -o "Dir::Cache=$1"
    -o APT::Sandbox::User=root -o Debug::NoLocking=true)
  mkdir -p "$1/lists/partial" "$1/archives/partial"
  touch "$1/status"
  apt-get "${options[@]}" "${@:2}"
}

# wrap_gst_tools PREFIX SCANNER COMMAND...: tests start these tools, which must be able to load the
# plugin. Puts scripts on PATH that run them under COMMAND.
wrap_gst_tools() {
  local folder=$source_dir/build-legs/$step-tools tool
  mkdir -p "$folder"
  for tool in "$1/bin/gst-launch-1.0" "$1/bin/gst-inspect-1.0" "$2"; do
    printf '#!/bin/sh\nexec %s "$@"\n' "$(printf '%q ' "${@:3}" "$tool")" >"$folder/${tool##*/}"
    chmod +x "$folder/${tool##*/}"
  done
  PATH=$folder:$PATH
  export GST_PLUGIN_SCANNER_1_0=$folder/gst-plugin-scanner
}

# Unpacks this distribution's arm64 packages.
make_aarch64_sysroot() {
  local root=$1 package link
  local apt=(private_apt "$root/apt" -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  "${apt[@]}" update || echo "Some package lists could not be fetched"
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:2}"
  for package in "$root"/apt/archives/*.deb; do
    dpkg-deb -x "$package" "$root"
  done
  rm -rf "$root/apt"
  find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfn "$root$(readlink "$link")" "$link"
  done

  cat >"$root/cross.ini" <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$root']
cpp = ['aarch64-linux-gnu-g++', '--sysroot=$root']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = 'qemu-aarch64'

[properties]
sys_root = '$root'
pkg_config_libdir = '$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
}

use_aarch64() {
  install_packages g++-aarch64-linux-gnu qemu-user
  cached aarch64 make_aarch64_sysroot libgstreamer-plugins-base1.0-dev gstreamer1.0-tools \
    gstreamer1.0-plugins-base gstreamer1.0-plugins-good
  local libdir=$cache/aarch64/usr/lib/aarch64-linux-gnu
  export QEMU_LD_PREFIX=$cache/aarch64 GST_PLUGIN_SYSTEM_PATH_1_0=$libdir/gstreamer-1.0
  wrap_gst_tools "$cache/aarch64/usr" "$libdir/gstreamer1.0/gstreamer-1.0/gst-plugin-scanner" \
    qemu-aarch64
}

# With many more plugins, GLib outgrows its first table of quarks, which it then leaks on purpose.
use_few_plugins() {
  export GST_PLUGIN_SYSTEM_PATH_1_0=$source_dir/build-legs/$step-plugins
  mkdir -p "$GST_PLUGIN_SYSTEM_PATH_1_0"
  dpkg-query -L libgstreamer1.0-0 gstreamer1.0-plugins-{base,good} | grep 'gstreamer-1.0/.*\.so$' |
    xargs ln -sf -t "$GST_PLUGIN_SYSTEM_PATH_1_0"
}

# use_sanitizer LIBRARY. The tools are not checked for leaks, which would be their own.
use_sanitizer() {
  # A process for each case would take most of the time.
  export G_SLICE=always-malloc CK_FORK=no
  use_few_plugins
  wrap_gst_tools /usr "$(pkg-config --variable=pluginscannerdir gstreamer-1.0)/gst-plugin-scanner" \
    env "LD_PRELOAD=$(cc -print-file-name="$1")" ASAN_OPTIONS=detect_leaks=0
}

# source_apt FOLDER ARGUMENT...: apt-get on the source packages of this release, without updates.
source_apt() {
  local release
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' "Release: $release" |
    sort -u >"$1/sources.list"
  private_apt "$1/apt" -o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=- "${@:2}"
}

# build_with_tsan FOLDER SOURCE_PACKAGE LIBRARY_REGEX OPTION...: puts the libraries in FOLDER/lib.
build_with_tsan() (
  mkdir "$1/$2"
  cd "$1/$2" || exit
  source_apt "$1" source "$2" >/dev/null
  meson setup build ./*-*/ -Db_sanitize=thread -Db_lundef=false -Doptimization=1 \
    -Ddebug=false -Dc_args=-g1 --auto-features=disabled "${@:4}" >/dev/null
  mapfile -t targets < <(ninja -C build -t targets all | grep -oE "^[a-z/]*/($3)\.so[.0-9]*:" | tr -d :)
  ninja -C build "${targets[@]}" >/dev/null
  (cd build && cp -t "$1/lib" "${targets[@]}")
  rm -rf "${1:?}/$2"
)

make_tsan_libraries() {
  install_packages dpkg-dev bison flex
  mkdir -p "$1/lib"
  source_apt "$1" update
  build_with_tsan "$1" glib2.0 'lib(glib|gobject)-2\.0' -Dtests=false
  build_with_tsan "$1" gstreamer1.0 'libgst(reamer|base)-1\.0'
  ldconfig -n "$1/lib"
}

# ThreadSanitizer cannot see GLib's locks and GStreamer's reference counts in ordinary builds of
# them. Building those with it too leaves only the few reports of tsan-suppressions.
use_tsan_libraries() {
  cached tsan make_tsan_libraries
  export LD_LIBRARY_PATH=$cache/tsan/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
