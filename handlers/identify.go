package handlers

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/streamgap/streamgap/internal/access"
	"github.com/streamgap/streamgap/store"
)

// identify finds who sent a request. Credentials that are given must be good, even on an open server.
func (s *server) identify(r *http.Request) (access.Viewer, error) {
	if secret := cmp.Or(chi.URLParam(r, "share"), r.URL.Query().Get("share")); secret != "" {
		share, err := s.store.ShareBySecret(r.Context(), secret)
		if errors.Is(err, store.ErrNotFound) {
			err = refuse(http.StatusNotFound, "this link has expired or was revoked; ask its sender for a new one")
		}
		return access.Viewer{Share: &share, ShareSecret: secret}, err
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token, err := s.store.UseToken(r.Context(), strings.TrimSpace(secret))
		if errors.Is(err, store.ErrNotFound) {
			err = refuse(http.StatusUnauthorized, "the token is unknown or was revoked; make a new one on your account page or with \"streamgap token create\"")
		}
		return access.Viewer{Role: token.Role, Name: cmp.Or(token.UserName, token.Name), UserID: token.UserID, TokenID: token.ID}, err
	}
	if s.cfg.Open {
		return access.Viewer{Role: store.RoleAdmin, Open: true}, nil
	}
	return access.Viewer{}, nil
}
