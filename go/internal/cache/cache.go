// Package cache says where Coracle keeps what it has downloaded or compiled.
package cache

import (
	"fmt"
	"os"
	"path/filepath"
)

// Folder may not exist yet.
func Folder() (string, error) {
	if chosen := os.Getenv("CORACLE_CACHE"); chosen != "" {
		return chosen, nil
	}
	usual, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set CORACLE_CACHE", err)
	}
	return filepath.Join(usual, "coracle"), nil
}
