#!/bin/sh
# Installs each peer in its own virtual environment under FOLDER, and writes a launcher for it:
#
#   tools/peers/setup.sh FOLDER "$(python -c 'import agidb; print(agidb.models.pull())')"
#   agidb eval locomo locomo10.json --peer FOLDER/mem0 --peer FOLDER/agi-memory
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 FOLDER MINILM_FOLDER" >&2
    exit 2
fi
adapters=$(cd "$(dirname "$0")" && pwd)
model=$(cd "$2" && pwd)
mkdir -p "$1"
folder=$(cd "$1" && pwd)

# install NAME ADAPTER REQUIREMENT...
install() {
    name=$1 adapter=$2
    shift 2
    "${PYTHON:-python3}" -m venv "$folder/venvs/$name"
    "$folder/venvs/$name/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
    mkdir -p "$folder/homes/$name"
    # An empty environment keeps the user's keys and settings from the peer.
    cat >"$folder/$name" <<LAUNCHER
#!/bin/sh
exec env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$folder/homes/$name" MINILM_FOLDER="$model" \\
    MEM0_TELEMETRY=False ORT_DISABLE_TELEMETRY=1 DO_NOT_TRACK=1 HF_HUB_OFFLINE=1 \\
    PYTHONDONTWRITEBYTECODE=1 "$folder/venvs/$name/bin/python" "$adapters/$adapter" "\$@"
LAUNCHER
    chmod +x "$folder/$name"
    echo "$folder/$name"
}

install agi-memory agi_memory_peer.py agi-memory==0.14.3
install mem0 mem0_peer.py mem0ai==2.2.1 onnxruntime 'tokenizers>=0.20,<1'
