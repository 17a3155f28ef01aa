"""The real nginx, with the configuration that we ship, over servers on loopback."""

import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.server.running import wait_until

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


@contextmanager
def running_balancer(server_urls):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if nginx is None:
        raise SystemExit("The failover scenario needs nginx (apt-get install nginx).")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        text = CONFIGURATION.read_text().replace("/tmp/", f"{folder}/")
        text = text.replace("/dev/stdout", f"{folder}/access.log")
        text = text.replace("listen 8080", f"listen 127.0.0.1:{address[1]}")
        for number, url in enumerate(server_urls, 1):
            text = text.replace(f"replica-{number}:8000", urlsplit(url).netloc)
        configuration = Path(folder, "nginx.conf")
        configuration.write_text(text)
        command = [nginx, "-e", "stderr", "-c", configuration, "-g", "daemon off;"]
        with subprocess.Popen(command) as process:
            try:
                wait_until(lambda: _listens(address))
                yield f"http://127.0.0.1:{address[1]}/"
            finally:
                process.terminate()


def _listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0
