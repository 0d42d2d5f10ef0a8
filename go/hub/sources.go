package hub

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
)

const (
	hubEndpoint = "https://huggingface.co"
	bosEndpoint = "https://paddle-model-ecology.bj.bcebos.com/paddlex/official_inference_model/paddle3.0.0"
)

// findOnHub describes the program, the weights and the YAML, all from one commit.
func (c *Client) findOnHub(ctx context.Context, endpoint, name string) (*offer, error) {
	repository := strings.TrimRight(endpoint, "/") + "/" + owner + "/" + name
	program, err := c.describeOnHub(ctx, repository, "main", "inference.json")
	if errors.Is(err, errNoFile) {
		program, err = c.describeOnHub(ctx, repository, "main", "inference.pdmodel")
	}
	if errors.Is(err, errNoFile) {
		return nil, errors.New("the repository has no inference.json or inference.pdmodel")
	} else if err != nil {
		return nil, err
	}
	weights, err := c.describeOnHub(ctx, repository, program.version, "inference.pdiparams")
	if err != nil {
		return nil, err
	}
	settings, err := c.describeOnHub(ctx, repository, program.version, "inference.yml")
	if errors.Is(err, errNoFile) {
		return &offer{files: []*remoteFile{program, weights}}, nil
	}
	return &offer{files: []*remoteFile{program, weights, settings}}, err
}

var hashPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func tagOf(header string) string { return strings.Trim(strings.TrimPrefix(header, "W/"), `"`) }

func (c *Client) describeOnHub(ctx context.Context, repository, revision, name string) (*remoteFile, error) {
	addressAt := func(revision string) string { return repository + "/resolve/" + revision + "/" + name }
	file := &remoteFile{name: name, version: revision, address: addressAt(revision), token: strings.TrimSpace(os.Getenv("HF_TOKEN"))}
	response, err := c.head(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for ; response != nil; response = response.Request.Response { // back through the redirects, so that the hub's word wins
		if hash := tagOf(cmp.Or(response.Header.Get("X-Linked-Etag"), response.Header.Get("ETag"))); hashPattern.MatchString(hash) {
			file.hash = hash
		}
		if commit := response.Header.Get("X-Repo-Commit"); hashPattern.MatchString(commit) {
			file.version = commit
		}
	}
	file.address = addressAt(file.version)
	return file, nil
}

func (c *Client) findOnBOS(ctx context.Context, endpoint, name string) (*offer, error) {
	file := &remoteFile{name: name + "_infer.tar"}
	file.address = strings.TrimRight(endpoint, "/") + "/" + file.name
	response, err := c.head(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	file.version, file.hash = versionOf(response.Header), checksumOf(response.Header)
	return &offer{files: []*remoteFile{file}, packed: true}, nil
}

var notInNames = regexp.MustCompile(`\W`)

// versionOf changes when an archive does, so that a download is not resumed with the bytes of another.
func versionOf(header http.Header) string {
	return fmt.Sprintf("%.64s", notInNames.ReplaceAllString(cmp.Or(header.Get("ETag"), header.Get("Last-Modified")), ""))
}

// checksumOf gives the MD5, if there is one. An ETag may look like one without being it.
func checksumOf(header http.Header) string {
	sum, err := base64.StdEncoding.DecodeString(header.Get("Content-MD5"))
	if err != nil || len(sum) != 16 {
		return ""
	}
	return hex.EncodeToString(sum)
}
