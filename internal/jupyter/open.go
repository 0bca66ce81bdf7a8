package jupyter

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/gauntlet/gauntlet/internal/home"
)

// Open serves JupyterLab on a folder until the context ends, and passes its address to ready.
//
// It listens on that address alone, with a fresh token. Both go in a private configuration that outranks any
// other, because a user's own may turn them off, and a command line is visible to other users.
func (l *Lab) Open(ctx context.Context, dir string, ip net.IP, port int, browser bool, ready func(url string) error) error {
	port, err := freePort(ip, port)
	if err != nil {
		return err
	}
	settings, err := home.Tools("lab")
	if err != nil {
		return err
	}
	configDir, err := os.MkdirTemp("", "gauntlet-lab")
	if err != nil {
		return err
	}
	defer os.RemoveAll(configDir)
	token := rand.Text()
	config, err := json.Marshal(map[string]any{
		"IdentityProvider":     map[string]any{"token": token},
		"ServerApp":            map[string]any{"ip": ip, "port": port, "port_retries": 0, "root_dir": dir, "allow_root": os.Geteuid() == 0},
		"MappingKernelManager": map[string]any{"default_kernel_name": kernelName},
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(configDir, "jupyter_server_config.json"), config, 0o600); err != nil {
		return err
	}

	cmd := l.jupyter(ctx, "lab", "--log-level=WARN", "-y", fmt.Sprint("--LabApp.open_browser=", browser))
	cmd.Env = append(cmd.Env, "JUPYTER_CONFIG_DIR="+configDir, "JUPYTER_PREFER_ENV_PATH=0",
		"JUPYTERLAB_SETTINGS_DIR="+filepath.Join(settings, "settings"), "JUPYTERLAB_WORKSPACES_DIR="+filepath.Join(settings, "workspaces"))
	cmd.Stdout, cmd.Stderr = l.log, l.log
	if ip.IsUnspecified() {
		ip = net.IPv4(127, 0, 0, 1)
	}
	if err := ready(fmt.Sprintf("http://%s/lab?token=%s", &net.TCPAddr{IP: ip, Port: port}, token)); err != nil {
		return err
	}
	if err := cmd.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab stopped: %w", err)
	}
	return nil
}

// freePort returns the first free port from the preferred one up.
func freePort(ip net.IP, preferred int) (port int, err error) {
	for port = preferred; port < preferred+50; port++ {
		var listener net.Listener
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: port}); err == nil {
			return listener.Addr().(*net.TCPAddr).Port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port from %d up: %w", preferred, err)
}
