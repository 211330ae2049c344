package handlers

import (
	"net/http"
	"time"
)

const (
	sessionCookie = "streamgap_session"
	// attemptCookie holds a single sign-on that is under way.
	attemptCookie = "streamgap_sign_on"
)

// cookieName adds, under HTTPS, the prefix that keeps neighbouring hosts from setting the cookie.
func (s *server) cookieName(r *http.Request, name string) string {
	if s.isSecure(r) {
		return "__Host-" + name
	}
	return name
}

func (s *server) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(s.cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie is lax about its site, so that a link in a chat opens signed in.
func (s *server) setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(r, name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: s.isSecure(r), SameSite: http.SameSiteLaxMode,
	})
}

func (s *server) removeCookie(w http.ResponseWriter, r *http.Request, name string) {
	s.setCookie(w, r, name, "", -time.Second)
}
