"""Real HDFS clusters and a real Kerberos KDC, on loopback."""

import contextlib
import os
import shutil
from urllib.parse import quote

import pytest
from servers import CACHE, HOST, Server, free_ports, make_certificate, request, run

JARS = CACHE / "hdfs/opt/trino-server/plugin/phoenix5"
HADOOP = JARS / "trino-phoenix5-patched-434.jar"
OTHER_JARS = [JARS / "reload4j-1.2.25.jar", "/usr/share/java/jaxb-api.jar"]
OTHER_JARS += ["/usr/share/java/javax.activation.jar"]
NAME_NODE, DATA_NODE = "server.namenode.NameNode", "server.datanode.DataNode"
REALM = "LADE.TEST"
OWNER = "hdfs"


def write_settings(path, settings):
    item = "<property><name>{}</name><value>{}</value></property>"
    items = "".join(item.format(*pair) for pair in settings.items())
    path.write_text(f"<configuration>{items}</configuration>")


class Cluster(contextlib.ExitStack):
    """Its folder holds the settings. Each listing comes in pages of two entries."""

    def __init__(self, folder, settings, env):
        super().__init__()
        self.folder, self.env = folder, env
        for name in ("hdfs", "datanode", "static"):
            (folder / "webapps" / name).mkdir(parents=True)
        common = {
            "hadoop.tmp.dir": folder,
            "dfs.replication": 1,
            "dfs.ls.limit": 2,
            "dfs.blocksize": "1m",
            "dfs.heartbeat.interval": 1,
            "dfs.namenode.safemode.extension": 0,
            **{
                f"dfs.datanode.{kind}address": f"{HOST}:0"
                for kind in ("", "http.", "https.", "ipc.")
            },
        }
        write_settings(folder / "core-site.xml", {**common, **settings})
        write_settings(folder / "hdfs-site.xml", {**common, **settings})

    def java(self, program, *args):
        options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx256m -Xverify:none"
        options += " --add-opens java.base/java.lang=ALL-UNNAMED"
        options += " --add-opens java.security.jgss/sun.security.krb5=ALL-UNNAMED"
        options += (
            f" -Djava.security.krb5.conf={self.folder}/krb5.conf -Djava.io.tmpdir={self.folder}"
        )
        classes = ":".join(map(str, [self.folder, HADOOP, *OTHER_JARS]))
        return [
            "java",
            *options.split(),
            "-cp",
            classes,
            f"org.apache.hadoop.hdfs.{program}",
            *args,
        ]

    def start(self, name, program, *args):
        log = self.folder / f"{name}.log"
        return self.enter_context(Server(self.java(program, *args), log, env=self.env))

    def curl(self, url, *args):
        return run(["curl", "-qfsSLk", "--negotiate", "-u:", url, *args], env=self.env)

    def call(self, method, path, operation, *args):
        """As the owner of the cluster, at the active name node."""
        url = f"{self.web}/webhdfs/v1{quote(path)}?op={operation}&user.name={OWNER}"
        return self.curl(url, "-X", method, *args)

    def put(self, path, content, permission=644):
        data = content.encode() if isinstance(content, str) else content
        (self.folder / "upload").write_bytes(data)
        operation = f"CREATE&overwrite=true&permission={permission}"
        self.call("PUT", path, operation, "-T", self.folder / "upload")


def has_data_node(port, is_secure=False):
    target = "/jmx?get=Hadoop:service=NameNode,name=FSNamesystemState::NumLiveDataNodes"
    response = request(port, "GET", target, is_secure=is_secure)
    return response.status == 200 and b'"NumLiveDataNodes" : 1' in response.content


class PairedCluster(Cluster):
    """The name service "ns": two name nodes, of which the first is active, and a data node."""

    def __init__(self, folder):
        ports = free_ports(4)
        self.web_ports, self.rpc_ports = ports[:2], ports[2:]
        self.properties = {"dfs.nameservices": "ns", "dfs.ha.namenodes.ns": "nn0,nn1"}
        settings = {
            "fs.defaultFS": "hdfs://ns",
            "dfs.namenode.shared.edits.dir": f"file://{folder}/edits",
            "dfs.datanode.hostname": HOST,
            "dfs.client.failover.proxy.provider.ns": "org.apache.hadoop.hdfs.server.namenode.ha."
            "ConfiguredFailoverProxyProvider",
        }
        for i in range(2):
            self.properties[f"dfs.namenode.rpc-address.ns.nn{i}"] = f"{HOST}:{self.rpc_ports[i]}"
            self.properties[f"dfs.namenode.http-address.ns.nn{i}"] = f"{HOST}:{self.web_ports[i]}"
            settings[f"dfs.namenode.name.dir.ns.nn{i}"] = f"file://{folder}/nn{i}"
        env = {"PATH": os.environ["PATH"], "HADOOP_USER_NAME": OWNER}
        super().__init__(folder, {**self.properties, **settings}, env)

    def boot(self):
        run(self.java(NAME_NODE, "-Ddfs.ha.namenode.id=nn0", "-format"), env=self.env)
        shutil.copytree(self.folder / "nn0", self.folder / "nn1")
        nodes = [self.start(f"nn{i}", NAME_NODE, f"-Ddfs.ha.namenode.id=nn{i}") for i in range(2)]
        self.start("dn", DATA_NODE)
        for node, port in zip(nodes, self.web_ports):
            node.wait_until(lambda: has_data_node(port))
        self.name_nodes = nodes
        self.activate(0)

    def activate(self, i):
        # The other node may be dead, and then is not worth waiting for.
        impatience = "-Dha.failover-controller.graceful-fence.connection.retries=0"
        command = ["-transitionToActive", "--forceactive", f"nn{i}"]
        run(self.java("tools.DFSHAAdmin", impatience, *command), env=self.env)
        self.active, self.web = i, f"http://{HOST}:{self.web_ports[i]}"


class KerberosCluster(Cluster):
    """A KDC, and a name node and data node that demand Kerberos and speak only HTTPS."""

    def __init__(self, folder):
        self.kdc_port, rpc_port, self.web_port = free_ports(3)
        self.web = f"https://localhost:{self.web_port}"
        settings = {
            "fs.defaultFS": f"hdfs://localhost:{rpc_port}",
            "hadoop.security.authentication": "kerberos",
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.namenode.https-address": f"localhost:{self.web_port}",
            "dfs.datanode.hostname": "localhost",
            "dfs.block.access.token.enable": "true",
            "dfs.data.transfer.protection": "authentication",
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "dfs.web.authentication.kerberos.keytab": folder / "servers.keytab",
        }
        for node in ("namenode", "datanode"):
            settings[f"dfs.{node}.kerberos.principal"] = f"{OWNER}/localhost@{REALM}"
            settings[f"dfs.{node}.keytab.file"] = folder / "servers.keytab"
        env = {
            "PATH": os.environ["PATH"] + ":/usr/sbin",
            "KRB5_CONFIG": str(folder / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(folder / "krb5.conf"),
            "KRB5CCNAME": str(folder / "owner.tickets"),
        }
        super().__init__(folder, settings, env)

    def start_kdc(self):
        address = f"{HOST}:{self.kdc_port}"
        (self.folder / "krb5.conf").write_text(
            f"""[libdefaults]
            default_realm = {REALM}
            dns_lookup_kdc = false
            dns_lookup_realm = false
            dns_canonicalize_hostname = false
            qualify_shortname = ""
            udp_preference_limit = 1
            [realms]
            {REALM} = {{
                kdc = {address}
                kdc_listen = {address}
                kdc_tcp_listen = {address}
                database_name = {self.folder}/principals
                key_stash_file = {self.folder}/stash
            }}
            """
        )
        run(["kdb5_util", "create", "-s", "-P", "master"], env=self.env)
        keytabs = {f"{OWNER}/localhost": "servers", "HTTP/localhost": "servers"}
        script = ""
        for name, keytab in {**keytabs, "alice": "alice", "bob": "bob"}.items():
            script += f"addprinc -randkey {name}\nktadd -k {self.folder}/{keytab}.keytab {name}\n"
        run(["kadmin.local"], input=script, env=self.env)
        kdc = self.enter_context(Server(["krb5kdc", "-n"], self.folder / "kdc.log", env=self.env))
        kdc.wait_until(lambda: "starting" in kdc.log.read_text())

    def write_key_store(self):
        self.certificate = make_certificate(self.folder)
        command = "openssl pkcs12 -export -in public.crt -inkey private.key -out keys.p12"
        run([*command.split(), "-passout", "pass:changeit"], cwd=self.folder)
        store = {"location": self.folder / "keys.p12", "password": "changeit", "type": "pkcs12"}
        settings = {f"ssl.server.keystore.{key}": value for key, value in store.items()}
        write_settings(self.folder / "ssl-server.xml", settings)

    def log_in(self, principal, keytab, tickets):
        run(["kinit", "-c", tickets, "-kt", self.folder / keytab, principal], env=self.env)

    def boot(self):
        self.start_kdc()
        self.write_key_store()
        self.log_in(f"{OWNER}/localhost", "servers.keytab", self.env["KRB5CCNAME"])
        run(self.java(NAME_NODE, "-format"), env=self.env)
        node = self.start("nn", NAME_NODE)
        self.start("dn", DATA_NODE)
        node.wait_until(lambda: has_data_node(self.web_port, is_secure=True))


def booted(kind, need, folder):
    need("java")
    if not HADOOP.exists():
        need(HADOOP)
    with kind(folder) as cluster:
        cluster.boot()
        yield cluster


@pytest.fixture(scope="module")
def hdfs(need, tmp_path_factory):
    yield from booted(PairedCluster, need, tmp_path_factory.mktemp("hdfs"))


@pytest.fixture(scope="module")
def kerberized(need, tmp_path_factory):
    need("/usr/sbin/krb5kdc")
    yield from booted(KerberosCluster, need, tmp_path_factory.mktemp("kerberos"))
