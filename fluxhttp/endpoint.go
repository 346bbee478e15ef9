package fluxhttp

import (
	"encoding"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/check"
)

// Endpoint declares a call once, as in "PUT /users/{id}", and returns it as a
// function that works like [Client.Call]. In says where its parts go:
//
//   - struct{} has none.
//   - A struct has a tag on each exported field: `path:"id"`, `query:"name"`,
//     `header:"Name"`, `form:"name"`, or `body:"json"` for the JSON body.
//   - Any other type fills the path's one placeholder or, if the path has none, is
//     the JSON body.
//
// A parameter is a string, a number, a bool or an [encoding.TextMarshaler]. A nil
// pointer is left out, and a slice is repeated. Values are escaped, and one that
// would change the path's meaning, such as "" or "..", fails the call. A
// declaration whose parts do not fit together panics.
func (c *Client) Endpoint[In, Out any](pattern string) func(In) flux.Mono[Out] {
	route := newRoute(pattern, reflect.TypeFor[In]())
	return func(in In) flux.Mono[Out] {
		request, err := route.request(reflect.ValueOf(&in).Elem())
		if err != nil {
			return flux.Failure[Out](fmt.Errorf("fluxhttp: %s: %w", pattern, err))
		}
		return c.Call[Out](request)
	}
}

type route struct {
	method, path string
	parameters   []parameter
}

type parameter struct {
	place, name string
	field       int // -1 for the whole input
}

var (
	routePattern = regexp.MustCompile(`^\s*([A-Za-z]+)\s+(/[^\s?]*)\s*$`)
	placeholder  = regexp.MustCompile(`\{([^{}]*)\}`)
)

func newRoute(pattern string, in reflect.Type) *route {
	refuse := func(format string, args ...any) {
		check.Fail("Endpoint", "pattern", strconv.Quote(pattern)+" "+fmt.Sprintf(format, args...))
	}
	parts := routePattern.FindStringSubmatch(pattern)
	if parts == nil {
		refuse(`must be a method and a path, as in "GET /users/{id}"`)
	}
	r := &route{method: strings.ToUpper(parts[1]), path: parts[2]}
	var unfilled []string
	for _, match := range placeholder.FindAllStringSubmatch(r.path, -1) {
		unfilled = append(unfilled, match[1])
	}
	tagged, untagged := taggedFields(in)
	switch {
	case len(tagged) > 0 && untagged != "":
		refuse("has no place for the field %s: tag it path, query, header, form or body", untagged)
	case len(tagged) > 0 || in == reflect.TypeFor[struct{}]():
		r.parameters = tagged
	case len(unfilled) > 0:
		r.parameters = []parameter{{"path", unfilled[0], -1}}
	default:
		r.parameters = []parameter{{"body", "json", -1}}
	}
	body := ""
	for _, p := range r.parameters {
		kind := in
		if p.field >= 0 {
			kind = in.Field(p.field).Type
		}
		switch at := slices.Index(unfilled, p.name); {
		case p.place != "body" && !hasText(kind):
			refuse("cannot write a %v as the %s parameter %q", kind, p.place, p.name)
		case p.place == "path" && at < 0:
			refuse("has no placeholder {%s}", p.name)
		case p.place == "path":
			unfilled = slices.Delete(unfilled, at, at+1)
		case p.place != "body" && p.place != "form":
		case r.method == http.MethodGet || r.method == http.MethodHead:
			refuse("takes no body: tag the fields of %v path, query or header", in)
		case body != "" && (body == "body" || p.place == "body"):
			refuse("would have two bodies")
		default:
			body = p.place
		}
	}
	if len(unfilled) > 0 {
		refuse("has nothing to fill {%s}: tag a field `path:%[1]q`", unfilled[0])
	}
	return r
}

// taggedFields returns the parameters of a struct, and an exported field that is none.
func taggedFields(in reflect.Type) (parameters []parameter, untagged string) {
	if in.Kind() != reflect.Struct {
		return nil, ""
	}
	for field := range in.Fields() {
		before := len(parameters)
		for _, place := range [...]string{"path", "query", "header", "form", "body"} {
			if name, ok := field.Tag.Lookup(place); ok {
				if !field.IsExported() || name == "" || strings.Contains(name, ",") {
					check.Fail("Endpoint", "field", field.Name+" must be exported, and its tag a plain name")
				}
				parameters = append(parameters, parameter{place, name, field.Index[0]})
			}
		}
		if len(parameters) == before && (field.IsExported() || field.Anonymous) {
			untagged = field.Name
		}
	}
	return parameters, untagged
}

func (r *route) request(in reflect.Value) (Request, error) {
	request := Request{Method: r.method, Path: r.path}
	for _, p := range r.parameters {
		value := in
		if p.field >= 0 {
			value = in.Field(p.field)
		}
		if p.place == "body" {
			request.JSON = value.Interface()
			continue
		}
		texts, err := appendTexts(nil, value)
		if err != nil {
			return request, fmt.Errorf("%s: %w", p.name, err)
		}
		switch p.place {
		case "path":
			if len(texts) != 1 || texts[0] == "" {
				return request, fmt.Errorf("{%s} needs one value that is not empty, got %q", p.name, texts)
			}
			request.Path = strings.Replace(request.Path, "{"+p.name+"}", url.PathEscape(texts[0]), 1)
		case "query":
			request.Query = add(request.Query, p.name, texts)
		case "form":
			request.Form = add(request.Form, p.name, texts)
		case "header":
			request.Header = add(request.Header, p.name, texts)
		}
	}
	return request, nil
}

func add[M ~map[string][]string](to M, name string, texts []string) M {
	if to == nil {
		to = M{}
	}
	if len(texts) > 0 {
		to[name] = append(to[name], texts...)
	}
	return to
}

// hasText reports whether appendTexts can write a value of this type.
func hasText(t reflect.Type) bool {
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return true
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
		return t != reflect.TypeFor[[]byte]() && hasText(t.Elem())
	default:
		return zero.CanInt() || zero.CanUint() || zero.CanFloat() || t.Kind() == reflect.String || t.Kind() == reflect.Bool
	}
}

func appendTexts(texts []string, v reflect.Value) (_ []string, err error) {
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](v.Addr()); ok {
		text, err := marshaler.MarshalText()
		return append(texts, string(text)), err
	}
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return texts, nil
	case v.Kind() == reflect.Pointer:
		return appendTexts(texts, v.Elem())
	case v.Kind() == reflect.Slice:
		for i := 0; i < v.Len() && err == nil; i++ {
			texts, err = appendTexts(texts, v.Index(i))
		}
		return texts, err
	case v.CanInt():
		return append(texts, strconv.FormatInt(v.Int(), 10)), nil
	case v.CanUint():
		return append(texts, strconv.FormatUint(v.Uint(), 10)), nil
	case v.CanFloat():
		return append(texts, strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())), nil
	case v.Kind() == reflect.Bool:
		return append(texts, strconv.FormatBool(v.Bool())), nil
	}
	return append(texts, v.String()), nil
}
